#include <cmath>

#include "means/local_barrier.hpp"
#include "means/unmixed.hpp"
#include "mixinfer/means/local_mixture.hpp"
#include "numeric/maximum.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// The moment matrices of higher orders are too ill-conditioned to search in doubles.
constexpr Index kMostFittedOrder = 10;

/// The highest peak of `f`, which may have several: a scan that spreads from `centre` until `f` has
/// fallen well away on both sides, then a search around each peak of the scan.
Probe highest_peak(const std::function<double(double)>& f, Interval range, double centre,
                   double step) {
  std::vector<Probe> scan{{centre, f(centre)}};
  double best = scan[0].value;
  for (const double side : {-1, 1}) {
    const double edge = side < 0 ? range.low : range.high;
    for (int k = 1;; ++k) {
      const double at = centre + side * step * std::sinh(k / 6.0) * 6;
      if (side * (at - edge) >= 0) {
        scan.push_back({edge, -kInfinity});
        break;
      }
      const double value = scan.emplace_back(Probe{at, f(at)}).value;
      best = std::max(best, value);
      if (k >= 8 && value < best - 20) break;
    }
  }
  std::sort(scan.begin(), scan.end(), [](Probe a, Probe b) { return a.at < b.at; });
  Probe peak{centre, -kInfinity};
  for (std::size_t k = 1; k + 1 < scan.size(); ++k) {
    if (scan[k].value < std::max(scan[k - 1].value, scan[k + 1].value)) continue;
    const Probe found = find_maximum(f, {scan[k - 1].at, scan[k + 1].at}, 1e-4 * step);
    for (const Probe probe : {scan[k], found}) peak = probe.value > peak.value ? probe : peak;
  }
  return peak;
}

double local_loglik(const LocalMixture& model, const Sample& sample, const Execution& execution) {
  const OrthogonalPolynomials polynomials(model.family().model(), model.mean(), model.order());
  const Vector coefficients = model.coefficients().cwiseQuotient(polynomials.units());
  double total = 0;
  for (Index first = 0; first < sample.values.size(); first += Block::kSize) {
    execution.checkpoint();
    const Block block(sample, first);
    const auto x = Vector::Map(block.x, block.size);
    const Vector terms = model.family().log_density(x, model.mean()).array() +
                         polynomials.ratios(x, coefficients).array().log();
    for (Index i = 0; i < block.size; ++i) {
      if (block.counts[i] > 0) total += block.counts[i] * terms[i];
    }
  }
  return total;
}

}  // namespace

LocalFit fit_local_mixture(const Sample& sample, const Family& family,
                           const LocalFitOptions& options, const Execution& execution) {
  const FamilyModel& model = family.model();
  require_order(model, options.order, kMostFittedOrder);
  const Survey survey = survey_plain_sample(sample, model);
  require<NotIdentified>(model.variance(survey.mean) > 0, "every value is ", survey.mean,
                         ", and the ", model.name, " family has no local mixture at that mean");
  const Support support = choose_support(options.support, survey, survey.mean, model);
  const Interval range = options.soft_boundary ? support.working : model.range;
  require(range.low < survey.mean && survey.mean < range.high, "the support (", support.stated.low,
          ", ", support.stated.high, ") cannot hold the data, whose mean is ", survey.mean);
  const double family_sd = std::sqrt(model.variance(survey.mean));
  const double step = std::max(survey.sd, family_sd) / std::sqrt(survey.observations) / 2;

  std::optional<LocalFit> fit;
  with_fewest_rows(sample, model, execution, [&](const Rows& rows, const Sample* full) {
    const UnmixedLikelihood unmixed(rows, model);
    const auto best_at = [&](double mean) {
      execution.checkpoint();
      const OrthogonalPolynomials polynomials(model, mean, options.order);
      std::optional<Interval> offsets;
      if (options.soft_boundary) offsets = polynomials.offsets(support.stated);
      LocalCoefficients best = best_local_coefficients(rows, model, polynomials, offsets);
      best.values.array() *= polynomials.units().array();
      return best;
    };
    const Probe peak = highest_peak([&](double mean) { return unmixed(mean) + best_at(mean).gain; },
                                    range, survey.mean, step);
    const LocalMixture found(family, peak.at, best_at(peak.at).values);
    fit = {found, full == nullptr ? peak.value : local_loglik(found, *full, execution),
           support.stated};
    if (full == nullptr) return true;
    // The nodes must give the same gain over the unmixed model as the sample does.
    const LocalMixture plain(family, peak.at, Vector::Zero(1));
    const double gain = fit->loglik - local_loglik(plain, *full, execution);
    return std::abs(gain - (peak.value - unmixed(peak.at))) < 1e-3 * std::max(1.0, 1e-3 * gain);
  });
  return fit.value();  // NOLINT(bugprone-unchecked-optional-access): one attempt always runs.
}

}  // namespace mixinfer
