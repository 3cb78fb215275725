#include <cmath>

#include "means/samplers.hpp"
#include "means/unmixed.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

double quantile(const Vector& sorted, double probability) {
  const double place = probability * (sorted.size() - 1);
  const auto below = std::min(static_cast<Index>(place), sorted.size() - 2);
  return sorted[below] + (place - below) * (sorted[below + 1] - sorted[below]);
}

/// Each draw is shared between the two nearest points.
DensityCurve histogram(const Vector& sorted) {
  constexpr Index kPoints = 40;
  const double low = quantile(sorted, 0.0005);
  const double step = (quantile(sorted, 0.998) - low) / (kPoints - 1);
  DensityCurve curve{Vector::LinSpaced(kPoints, low, low + step * (kPoints - 1)),
                     Vector::Zero(kPoints)};
  for (const double draw : sorted) {
    const double place = (draw - low) / step;
    if (!(place > -1 && place < kPoints)) continue;
    const auto below = static_cast<Index>(std::floor(place));
    if (below >= 0) curve.density[below] += below + 1 - place;
    if (below + 1 < kPoints) curve.density[below + 1] += place - below;
  }
  curve.density /= step * sorted.size();
  return curve;
}

DensityCurve unmixed_posterior(const Analysis& analysis) {
  constexpr Index kPoints = 400;
  const RowLikelihood& likelihood = analysis.profiler->likelihood();
  const UnmixedLikelihood loglik(likelihood.rows(), likelihood.family());
  const UnmixedFit fit = loglik.fit(analysis.survey, 12);
  // With very few observations a flat prior needs the support to stay proper.
  const double high =
      std::min(fit.interval.high, std::max(analysis.answer.support.high, 2 * fit.estimate));
  DensityCurve curve{Vector::LinSpaced(kPoints, fit.interval.low, high), {}};
  curve.density = curve.means.unaryExpr([&](double m) { return std::exp(loglik(m) - fit.loglik); });
  const double area = curve.density.sum() - (curve.density[0] + curve.density[kPoints - 1]) / 2;
  curve.density /= area * (curve.means[1] - curve.means[0]);
  return curve;
}

}  // namespace

MeanPosterior mean_posterior(const Sample& sample, const Family& family,
                             const MeanOptions& mean_options, const PosteriorOptions& options,
                             const Execution& execution) {
  require(options.effective_size >= 100 && options.effective_size <= 1e6,
          "effective_size must lie between 100 and 1,000,000; got ", options.effective_size);
  const Analysis analysis(sample, family, mean_options, execution);
  MeanPosterior posterior = options.prior == MeanPrior::dirichlet
                                ? sample_dirichlet(analysis, options, execution)
                                : sample_hull(sample, family, options, execution);
  Vector sorted = posterior.draws;
  std::sort(sorted.begin(), sorted.end());
  const double tail = (1 - mean_options.level) / 2;
  posterior.mean = sorted.mean();
  posterior.sd = std::sqrt((sorted.array() - posterior.mean).square().sum() / (sorted.size() - 1));
  posterior.median = quantile(sorted, 0.5);
  posterior.interval = {quantile(sorted, tail), quantile(sorted, 1 - tail)};
  if (posterior.curve.means.size() == 0) posterior.curve = histogram(sorted);
  posterior.unmixed = unmixed_posterior(analysis);
  return posterior;
}

}  // namespace mixinfer
