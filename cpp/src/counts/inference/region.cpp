#include "mixinfer/counts/region.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "counts/inference/matching.hpp"
#include "counts/inference/statistics.hpp"
#include "numeric/distributions.hpp"
#include "numeric/elementary.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kMaxPoints = 10'000'000;

double checked_level(double level) {
  require_level(level);
  return level;
}

}  // namespace

ConfidenceRegion::ConfidenceRegion(const Fit& fit, double level, const InformationOptions& options,
                                   const Execution& execution)
    : ConfidenceRegion(fit, fit.information(options, execution), level) {
  // The approximate information is regular even where the model is not identified.
  if (options.method == InformationMethod::approximate) fit.information({}, execution);
}

ConfidenceRegion::ConfidenceRegion(const Fit& fit, Information information, double level)
    : level_(checked_level(level)),
      information_(std::move(information)),
      threshold_(chi_squared_quantile(
          level, static_cast<double>(std::max<Index>(fit.n_parameters(), 1)))) {
  require<NotConverged>(fit.converged, "the fit did not converge, so it has no confidence region");
  require_at_estimate(information_, fit);
}

double ConfidenceRegion::statistic(const Model& model) const {
  require_same_shape(model, information_.model(), "the model");
  return statistic(match_components(model, information_.model()).theta());
}

double ConfidenceRegion::statistic(const VectorView& theta) const {
  const Vector centre = information_.model().theta();
  require(theta.size() == centre.size() && theta.allFinite(), "theta must have ", centre.size(),
          " finite entries; got ", theta.size(), " entries");
  return information_.quadratic_form(theta - centre);
}

double ConfidenceRegion::log_volume(const Execution& execution) const {
  const double half = static_cast<double>(free_dimensions(information_.model())) / 2;
  return half * std::log(std::numbers::pi * threshold_) - simd::log_gamma(half + 1) -
         information_.log_determinant(execution) / 2;
}

Matrix ConfidenceRegion::projection(Index first, Index second, Index points, bool alone,
                                    const Execution& execution) const {
  const Index size = information_.model().layout().theta_size();
  require(first != second && std::min(first, second) >= 0 && std::max(first, second) < size,
          "a projection needs two different entries of theta, from 0 to ", size - 1, "; got ",
          first, " and ", second);
  require(points >= 4 && points <= kMaxPoints, "points must lie between 4 and ", kMaxPoints,
          "; got ", points);
  Matrix picks = Matrix::Zero(2, size);
  picks(0, first) = picks(1, second) = 1;
  const Derived pair = linear_functions(information_, picks, execution);
  const Vector errors = pair.standard_errors();
  const double correlation = errors.prod() > 0 ? pair.covariance(0, 1) / errors.prod() : 0;
  const double phase = std::acos(std::clamp(correlation, -1.0, 1.0));
  const double radius = std::sqrt(alone ? chi_squared_quantile(level_, 2) : threshold_);

  Matrix curve(points, 2);
  for (Index i = 0; i < points; ++i) {
    const double turn = static_cast<double>(i % (points - 1)) / static_cast<double>(points - 1);
    const double angle = 2 * std::numbers::pi * turn;
    curve(i, 0) = pair.estimate[0] + radius * errors[0] * std::cos(angle);
    curve(i, 1) = pair.estimate[1] + radius * errors[1] * std::cos(angle - phase);
  }
  return curve;
}

}  // namespace mixinfer
