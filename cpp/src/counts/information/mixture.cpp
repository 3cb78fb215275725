// Chooses among the routes, and refines the spectral sum until the standard errors have settled.
#include "counts/information/mixture.hpp"

#include <algorithm>

#include "counts/information/routes.hpp"
#include "counts/information/spectral.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// The relative error of the standard errors that the default aims at.
constexpr double kSettled = 1e-6;
/// A bound above this is no better than what Monte Carlo reaches.
constexpr double kSamplingLevel = 1e-2;
/// A tolerance that is missed by rounding alone counts as met while the error is below this.
constexpr double kRouteRoundingLevel = 1e-11;

/// An enumeration this short is quicker than planning anything else.
constexpr double kInstantSeconds = 100e-6;
/// A sum this short is made tight at once; a longer one first learns how tight it must be.
constexpr double kBriefSeconds = 0.01;
constexpr double kDefaultSeconds = 1.5;
/// The default waits longer for enumeration, and for Monte Carlo when nothing else is left.
constexpr double kPatientSeconds = 3;
/// For a route or a tolerance that was asked for by name.
constexpr double kRequestedSeconds = 120;
/// Even then, a sum that already has an answer spends no longer than this on a better one.
constexpr double kRefiningSeconds = 10;

constexpr double kTightTolerance = 1e-10;
constexpr double kPilotTolerance = 1e-6;
constexpr double kLoosestTolerance = 1e-4;
constexpr double kTightestTolerance = 1e-15;

/// An expected count in the largest cluster that is taken for 0, where nothing else works.
constexpr double kTrace = 1e-12;
/// A weight below this is taken for 0, so that no real term competes with the floor under a zero.
constexpr double kLeastWeight = 1e-50;

/// Whether the information is singular for a reason that needs no sum to see.
bool plainly_singular(const Model& model) {
  for (Index b = 0; b < model.components(); ++b) {
    if (model.weights()[b] == 0) return true;
    for (Index a = 0; a < b; ++a) {
      if (model.probs().row(a) == model.probs().row(b)) return true;
    }
  }
  return false;
}

/// The model with 0 for each probability that no cluster would ever show, if it has any. EM leaves
/// such numbers. Beside them the spectral sum cancels badly, and no sample is large enough.
std::optional<Model> without_traces(const Model& model, const ClusterSizes& sizes) {
  const double least = kTrace / static_cast<double>(sizes.back().trials);
  const auto traces = model.probs().array() > 0 && model.probs().array() < least;
  if (!traces.any()) return std::nullopt;
  Vector parameters = model.parameters();
  Matrix::Map(parameters.data(), model.components(), model.categories()) =
      traces.select(0, model.probs());
  return model.with_parameters(std::move(parameters));
}

class Chooser {
 public:
  Chooser(const Model& model, const ClusterSizes& sizes, const InformationOptions& options,
          const Execution& execution)
      : model_(model), sizes_(sizes), options_(options), execution_(execution) {}

  Information spectral() const {
    const std::optional<Model> cleaned = without_traces(model_, sizes_);
    std::optional<Information> result =
        spectral_within(cleaned ? kBriefSeconds : kRequestedSeconds);
    if (cleaned && !suffices(result))
      return Chooser(*cleaned, sizes_, options_, execution_).spectral();
    require<LimitExceeded>(result.has_value(), "the spectral sum is out of reach, since ",
                           model_.layout().theta_size() > kMaxDenseParameters
                               ? "the components overlap and the matrix would be past the dense "
                                 "limit; use the observed information"
                               : "too many components overlap; use method 'auto' or 'monte-carlo'");
    require<LimitExceeded>(acceptable(*result), "rounding keeps the spectral sum's error at ",
                           rounded(result->error()), "; raise tol or use method 'auto'");
    return *std::move(result);
  }

  Information automatic() const {
    const double enumerating = enumeration_seconds(model_, sizes_);
    if (enumerating < kInstantSeconds) return enumerated_information(model_, sizes_, execution_);
    const std::optional<Model> cleaned = without_traces(model_, sizes_);
    const bool strict = options_.tolerance.value_or(1) < kLoosestTolerance;
    const double seconds = cleaned ? kBriefSeconds : strict ? kRequestedSeconds : kDefaultSeconds;
    std::optional<Information> sum = spectral_within(std::min(enumerating, seconds));
    if (suffices(sum)) return *sum;
    const double sampling = sampling_seconds(model_, sizes_);
    const double patience = std::clamp(sampling, kPatientSeconds, kRequestedSeconds);
    if (enumerating < (strict ? kRequestedSeconds : patience)) {
      return enumerated_information(model_, sizes_, execution_);
    }

    if (cleaned) return Chooser(*cleaned, sizes_, options_, execution_).automatic();

    // With many parameters even the least sample is slow, so a slow or a rough sum is quicker.
    if (!sum && !options_.tolerance && sampling > kPatientSeconds) {
      std::optional<SpectralPlan> slow = plan(kLoosestTolerance, patience / 2);
      if (!slow) slow = plan(kSamplingLevel / 2, patience / 2);
      if (slow) sum = spectral_information(model_, sizes_, *slow, execution_);
    }

    const bool can_sample = sampling < kRequestedSeconds;
    const bool usable = sum && !options_.tolerance;
    if (usable && (!can_sample || sum->relative_error(execution_) < kSamplingLevel)) return *sum;
    require<LimitExceeded>(can_sample, "the expected information of ", model_.layout().theta_size(),
                           " parameters in overlapping components is out of reach; use the "
                           "observed information");
    const Information sampled = sampled_information(model_, sizes_, options_, execution_);
    return usable && !sampled.identified(execution_) ? *sum : sampled;
  }

  /// The first plan that fits, of ever looser ones.
  std::optional<SpectralPlan> first_plan(double seconds) const {
    if (auto tight = plan(kTightTolerance, std::min(seconds, kBriefSeconds))) return tight;
    std::optional<SpectralPlan> loosest = plan(kLoosestTolerance, seconds);
    if (!loosest) return std::nullopt;
    std::optional<SpectralPlan> pilot = plan(kPilotTolerance, seconds);
    return pilot || loosest->terms.empty() ? pilot : loosest;
  }

 private:
  std::optional<SpectralPlan> plan(double tolerance, double seconds) const {
    return plan_spectral(model_, sizes_, std::max(tolerance, kTightestTolerance), seconds,
                         execution_);
  }

  bool acceptable(const Information& result) const {
    return result.error() <= std::max(options_.tolerance.value_or(kInfinity), kRouteRoundingLevel);
  }

  bool settled(const Information& result) const {
    if (plainly_singular(model_)) return result.error() <= kPilotTolerance;
    return result.relative_error(execution_) <= kSettled;
  }

  bool suffices(const std::optional<Information>& result) const {
    return result && (options_.tolerance ? acceptable(*result) : settled(*result));
  }

  /// The best that the spectral sum can do in about this time.
  std::optional<Information> spectral_within(double seconds) const {
    std::optional<SpectralPlan> next =
        options_.tolerance ? plan(*options_.tolerance, seconds) : first_plan(seconds);
    if (!next) return std::nullopt;
    Information best = spectral_information(model_, sizes_, *next, execution_);
    seconds = std::min(seconds, std::max(kRefiningSeconds, 10 * next->seconds));
    while (!options_.tolerance && !settled(best)) {
      seconds -= next->seconds;
      const double reached = std::min(best.error(), next->tolerance);
      double tolerance = best.identified(execution_)
                             ? best.error() * kSettled / best.relative_error(execution_) / 2
                             : reached * 1e-5;
      if (next->tolerance <= kTightestTolerance || best.error() > 4 * next->tolerance) break;
      while (!(next = plan(tolerance, seconds)) && tolerance < reached / 100) tolerance *= 10;
      if (!next) break;
      const Information tighter = spectral_information(model_, sizes_, *next, execution_);
      if (tighter.error() >= best.error()) break;
      best = tighter;
    }
    return best;
  }

  const Model& model_;
  const ClusterSizes& sizes_;
  const InformationOptions& options_;
  const Execution& execution_;
};

}  // namespace

Vector complete_information(const Model& model, const ClusterSizes& sizes) {
  const SampleSize sample(sizes);
  const Layout& layout = model.layout();
  Vector diagonal(layout.size());
  for (Index l = 0; l < layout.components(); ++l) {
    layout.probs(l).of(diagonal).setConstant(4 * sample.trials * model.weights()[l]);
  }
  layout.weights().of(diagonal).setConstant(4 * sample.clusters);
  return diagonal;
}

Information mixture_information(const Model& model, const ClusterSizes& sizes,
                                const InformationOptions& options, const Execution& execution) {
  const InformationMethod method = options.method;
  if (method == InformationMethod::approximate) {
    return {model, {complete_information(model, sizes)}, method};
  }
  // A fit drops the categories that never occur. If one is left, nothing bears on the weights.
  if (model.categories() == 1) {
    return {model, {Vector::Zero(model.layout().size())}, InformationMethod::exact};
  }
  if (const auto faint = model.weights().array() > 0 && model.weights().array() < kLeastWeight;
      faint.any()) {
    Vector parameters = model.parameters();
    model.layout().weights().of(parameters) = faint.select(0, model.weights());
    return mixture_information(model.with_parameters(std::move(parameters)), sizes, options,
                               execution);
  }
  if (method == InformationMethod::enumerate)
    return enumerated_information(model, sizes, execution);
  if (method == InformationMethod::monte_carlo) {
    return sampled_information(without_traces(model, sizes).value_or(model), sizes, options,
                               execution);
  }
  const Chooser chooser(model, sizes, options, execution);
  if (method == InformationMethod::spectral) return chooser.spectral();
  if (model.components() == 1) {
    return {model, {complete_information(model, sizes)}, InformationMethod::exact, 4 * kEpsilon};
  }
  // "exact" is the automatic choice too, so that one name serves every model.
  return chooser.automatic();
}

bool mixture_information_in_reach(const Model& model, const ClusterSizes& sizes) {
  return model.components() == 1 || sampling_seconds(model, sizes) < kDefaultSeconds ||
         enumeration_seconds(model, sizes) < kPatientSeconds ||
         Chooser(without_traces(model, sizes).value_or(model), sizes, {}, {})
             .first_plan(kDefaultSeconds)
             .has_value();
}

}  // namespace mixinfer
