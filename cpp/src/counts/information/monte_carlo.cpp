// Draws in streams until the error, from the spread of batches of them, is small enough.
#include <algorithm>
#include <cmath>

#include "counts/information/calibration.hpp"
#include "counts/information/covariance.hpp"
#include "counts/information/sampled_scores.hpp"
#include "counts/model_kind.hpp"
#include "numeric/parallel.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kDrawsPerBlock = 256;
constexpr double kDefaultSamplingSeconds = 0.7;
constexpr double kMaxSeconds = 600;
/// The relative error of the standard errors at which sampling stops early.
constexpr double kSettledEstimate = 1e-4;
constexpr double kSettledEntries = 2e-3;
/// Memberships below about this are thinned. That adds less than its square to any eigenvalue, so
/// it is given up where the least is below `kLeastThinned`.
constexpr double kFaintMembership = 2e-3;
constexpr double kLeastThinned = 3e-4;
/// Thinning must cut the time to this share.
constexpr double kThinnedTime = 0.55;

/// For a draw that so many of the components could have made.
double seconds_per_draw(const Model& model, Index rivals) {
  const auto s = static_cast<double>(model.components());
  const auto k = static_cast<double>(model.categories());
  return 1e-9 * (60 + 15 * k + s * (20 + 0.6 * k)) +
         SampledScores::seconds_per_draw(rivals, model.categories());
}

/// The most components that lie within some twenty standard deviations of any one.
Index most_rivals(const Model& model, const ClusterSizes& sizes) {
  constexpr double kFarApart = 50;
  const Matrix roots = model.probs().cwiseSqrt();
  const double least = std::exp(-kFarApart / static_cast<double>(sizes.front().trials));
  return (product(roots, roots.transpose()).array() > least).rowwise().count().maxCoeff();
}

/// The work is cut into streams, and the error comes from the spread of batches of them. A large
/// matrix needs few, since the largest error of so many entries errs on the high side. A single
/// batch is half of the draws, and the other half would mirror it.
struct Design {
  explicit Design(const Model& model)
      : size(model.components() * model.categories()),
        streams(size <= 128   ? 16
                : size <= 512 ? 8
                              : 4),
        batches(size <= 128   ? 16
                : size <= 512 ? 4
                              : 1),
        least_draws(
            static_cast<double>(streams * std::max<Index>((size <= 1500 ? 6 : 4) * size, 1024))) {}

  double estimating_seconds() const {
    return 9e-11 * std::pow(static_cast<double>(size), 3) * static_cast<double>(batches + 1);
  }

  Index size;
  Index streams;
  Index batches;
  double least_draws;
};

/// A matrix in theta, with its standard errors unless it is singular.
struct Estimate {
  Matrix matrix;
  Vector errors;
  /// From below, beside the complete-data information.
  double least_eigenvalue = 0;
};

double standard_error(double squares, const std::vector<Estimate>& estimates) {
  const auto batches = static_cast<double>(estimates.size() - 1);
  return std::sqrt(squares / batches / std::max(batches - 1, 1.0));
}

/// From the spread of the batches about the last estimate, which pools them. So it holds their bias
/// too.
double entry_error(const std::vector<Estimate>& estimates, const Vector& scale) {
  const Matrix& pooled = estimates.back().matrix;
  double largest = 0;
  for (Index i = 0; i < pooled.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double unit = scale[i] * scale[j];
      if (!(unit > 0 && unit < kInfinity)) continue;
      double squares = 0;
      for (const Estimate& batch : estimates)
        squares += std::pow(batch.matrix(i, j) - pooled(i, j), 2);
      largest = std::max(largest, squares / unit);
    }
  }
  return standard_error(largest, estimates);
}

double relative_error(const std::vector<Estimate>& estimates) {
  const Vector& pooled = estimates.back().errors;
  Vector squares = Vector::Zero(pooled.size());
  for (const Estimate& batch : estimates) {
    // Where a batch is singular, no digit can be vouched for.
    if (batch.errors.size() == 0 || pooled.size() == 0) return 1;
    squares += (batch.errors - pooled).cwiseQuotient(floored(pooled)).cwiseAbs2();
  }
  return standard_error(squares.maxCoeff(), estimates);
}

class Sampler {
 public:
  Sampler(const Model& model, const ClusterSizes& sizes, std::uint64_t seed)
      : model_(model),
        design_(model),
        proposal_(model, sizes),
        sample_(sizes),
        complete_(complete_information(model, sizes)),
        faint_(kFaintMembership * static_cast<double>(model.components())) {
    if (!worth_thinning()) faint_ = 0;
    for (Index stream = 0; stream < design_.streams; ++stream)
      generators_.emplace_back(seed, stream);
  }

  bool thins() const { return faint_ > 0; }

  /// From at least this many draws in all.
  Information estimate(double draws, const Execution& execution) {
    add_draws(draws, execution);
    // The last is from all the draws.
    std::vector<Estimate> estimates(design_.batches + 1);
    Curvature whole;
    const auto run = [&](Index batch, const Execution& inner) {
      Curvature own = curvature_of(batch, inner);
      estimates[batch] = describe(own, inner);
      if (batch == design_.batches) whole = std::move(own);
    };
    parallel_for({design_.batches + 1, {}, design_.estimating_seconds()}, execution, run);
    if (faint_ > 0 && estimates.back().least_eigenvalue < kLeastThinned) {
      faint_ = drawn_ = 0;
      estimates.clear();
      return estimate(draws, execution);
    }

    // Batches can agree because all of them missed an outcome.
    const double unseen = 64 * kEpsilon + proposal_.resolution(drawn_);
    const Information approximate(model_, {complete_}, InformationMethod::approximate);
    return {model_, std::move(whole), InformationMethod::monte_carlo,
            unseen + entry_error(estimates, approximate.matrix().diagonal()),
            unseen + relative_error(estimates)};
  }

 private:
  /// Thinning must save much of the time, and blur less than one draw does anyway.
  bool worth_thinning() const {
    const double blur =
        3 * kFaintMembership * static_cast<double>(design_.size) / design_.least_draws;
    if (proposal_.resolution(design_.least_draws) < blur) return false;
    constexpr Index kRows = 64;
    Rng rng(0);
    Proposal::Draws draws = proposal_.draw(kRows, 0.5 / kRows, 1.0 / kRows, rng);
    thin_faint_ratios(draws, faint_, rng);
    double seconds = 0;
    for (const auto& ratios : draws.ratios.rowwise()) {
      seconds += seconds_per_draw(model_, (ratios.array() > 0).count()) / kRows;
    }
    return seconds < kThinnedTime * seconds_per_draw(model_, model_.components());
  }

  void add_draws(double wanted, const Execution& execution) {
    if (drawn_ == 0) sums_ = std::vector(design_.streams, SampledScores(model_));
    const auto each = static_cast<Index>(std::max(wanted - drawn_, 0.0)) / design_.streams + 1;
    const double spacing = 1 / static_cast<double>(each);
    const auto run = [&](Index stream, const Execution& inner) {
      Rng& rng = generators_[stream];
      const double start = rng.uniform();
      for (Index done = 0; done < each; done += kDrawsPerBlock) {
        inner.checkpoint();
        const double first = (static_cast<double>(done) + start) * spacing;
        auto draws = proposal_.draw(std::min(kDrawsPerBlock, each - done), first, spacing, rng);
        if (faint_ > 0) thin_faint_ratios(draws, faint_, rng);
        sums_[stream].add(draws, inner);
      }
    };
    const auto added = static_cast<double>(each * design_.streams);
    parallel_for(
        {design_.streams, "Monte Carlo", added * seconds_per_draw(model_, model_.components())},
        execution, run);
    drawn_ += added;
  }

  Curvature curvature_of(Index batch, const Execution& execution) const {
    const Index stride = batch < design_.batches ? std::max<Index>(design_.batches, 2) : 1;
    std::vector<const SampledScores*> parts;
    for (Index i = batch % design_.batches; i < design_.streams; i += stride) {
      parts.push_back(&sums_[i]);
    }
    auto means = SampledScores::means(parts, sample_.trials / sample_.clusters, execution);
    return calibrated_curvature(model_, complete_, std::move(means), execution);
  }

  Estimate describe(const Curvature& curvature, const Execution& execution) const {
    Estimate estimate{theta_matrix(model_, curvature, execution), {}};
    Tangent tangent(model_, curvature.diagonal);
    if (!tangent.informed) return estimate;
    const auto covariance = dense_covariance(std::move(tangent), curvature, execution);
    const double least = covariance->least_eigenvalue();
    if (least > kRoundingLevel) estimate.errors = covariance->variances(execution).cwiseSqrt();
    estimate.least_eigenvalue =
        least * curvature.diagonal.cwiseQuotient(floored(complete_)).minCoeff();
    return estimate;
  }

  const Model& model_;
  Design design_;
  Proposal proposal_;
  SampleSize sample_;
  Vector complete_;
  /// The ratio below which a component is thinned from a draw.
  double faint_;
  double drawn_ = 0;
  std::vector<Rng> generators_;
  std::vector<SampledScores> sums_;
};

}  // namespace

double sampling_seconds(const Model& model, const ClusterSizes& sizes) {
  if (model.layout().theta_size() > kMaxDenseParameters) return kInfinity;
  const Design design(model);
  return design.least_draws * seconds_per_draw(model, most_rivals(model, sizes)) +
         design.estimating_seconds();
}

Information sampled_information(const Model& model, const ClusterSizes& sizes,
                                const InformationOptions& options, const Execution& execution) {
  require<LimitExceeded>(model.layout().theta_size() <= kMaxDenseParameters, "Monte Carlo for ",
                         model.layout().theta_size(), " parameters is past the limit of ",
                         kMaxDenseParameters, "; use the observed information");
  const double least = Design(model).least_draws;
  Sampler sampler(model, sizes, options.seed);
  const double each =
      std::min(seconds_per_draw(model, most_rivals(model, sizes)),
               seconds_per_draw(model, model.components()) * (sampler.thins() ? kThinnedTime : 1));
  const double most = (options.tolerance ? kMaxSeconds : kDefaultSamplingSeconds) / each;
  // A pilot is worth its estimate only where it is a small part of the whole.
  double wanted = options.tolerance || most > 8 * least ? least : std::max(least, most);
  while (true) {
    const double drawn = wanted;
    Information result = sampler.estimate(drawn, execution);
    if (!options.tolerance && drawn >= most) return result;
    // A singular matrix has no standard errors to settle, so its entries decide.
    const double excess = options.tolerance ? result.error() / *options.tolerance
                          : result.identified(execution)
                              ? result.relative_error(execution) / kSettledEstimate
                              : result.error() / kSettledEntries;
    if (excess <= 1) return result;
    wanted = std::max(2.0, 1.5 * excess * excess) * drawn;
    require<LimitExceeded>(!options.tolerance || wanted <= most,
                           "Monte Carlo cannot reach tol=", options.tolerance.value_or(0),
                           " in a reasonable time; it can reach about ",
                           rounded(2 * result.error() * std::sqrt(drawn / most)));
    wanted = std::min(wanted, most);
  }
}

}  // namespace mixinfer
