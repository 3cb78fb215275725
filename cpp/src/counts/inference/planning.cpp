#include "mixinfer/counts/planning.hpp"

#include <algorithm>
#include <cmath>

#include "counts/inference/matching.hpp"
#include "counts/inference/statistics.hpp"
#include "counts/model_kind.hpp"
#include "numeric/distributions.hpp"
#include "numeric/elementary.hpp"
#include "numeric/require.hpp"
#include "numeric/roots.hpp"

namespace mixinfer {
namespace {

/// A Poisson mixture of central tails.
double noncentral_chi_squared_survival(double x, double degrees, double noncentrality) {
  constexpr double kSpread = 9;  // standard deviations that hold all but a rounding error
  if (std::sqrt(noncentrality) > std::sqrt(x) + kSpread) return 1;
  if (noncentrality == 0) return chi_squared_survival(x, degrees);
  const double mean = noncentrality / 2;
  const double reach = kSpread * (std::sqrt(mean) + 2);
  double sum = 0;
  for (auto term = static_cast<Index>(std::max(mean - reach, 0.0));
       term <= static_cast<Index>(mean + reach); ++term) {
    const auto j = static_cast<double>(term);
    sum += std::exp(j * std::log(mean) - mean - simd::log_gamma(j + 1)) *
           chi_squared_survival(x, degrees + 2 * j);
  }
  return std::min(sum, 1.0);
}

double critical_value(double alpha, Index degrees) {
  require(alpha >= 1e-12 && alpha < 1, "alpha must lie between 1e-12 and 1, such as 0.05; got ",
          alpha);
  return chi_squared_quantile(1 - alpha, static_cast<double>(degrees));
}

/// Rounds up, but not for a rounding error.
double whole_clusters(double clusters) { return std::max(1.0, std::ceil(clusters * (1 - 1e-12))); }

Information average_information(const Model& truth, ClusterSizes sizes, double& drawn,
                                const Execution& execution) {
  double clusters = 0;
  for (const SizeClass& size : sizes) clusters += size.clusters;
  require(clusters > 0, "trials must hold the size of at least one cluster");
  for (SizeClass& size : sizes) size.clusters /= clusters;
  const ExpectedInformation found = expected_information(truth, sizes, execution);
  drawn = found.drawn;
  return found.information;
}

}  // namespace

double Effect::power(double clusters, double alpha) const {
  require(clusters >= 0, "the number of clusters must not be negative; got ", clusters);
  return noncentral_chi_squared_survival(critical_value(alpha, degrees),
                                         static_cast<double>(degrees), clusters * size);
}

double Effect::clusters_for(double power, double alpha) const {
  const double critical = critical_value(alpha, degrees);
  require(power > alpha && power < 1, "power must lie between alpha and 1, such as 0.8; got ",
          power);
  require(size > 0, "the null hypothesis is true, so no number of clusters gives that power");
  const auto excess = [&](double noncentrality) {
    return noncentral_chi_squared_survival(critical, static_cast<double>(degrees), noncentrality) -
           power;
  };
  const double ample = std::pow(std::sqrt(critical) + 10, 2);
  return whole_clusters(find_root(excess, {0, alpha - power}, {ample, 1 - power}, 0) / size);
}

Planner::Planner(const Model& truth, ClusterSizes sizes, const Execution& execution)
    : information_(average_information(truth, std::move(sizes), drawn_, execution)) {
  require<NotIdentified>(information_.identified(execution),
                         "no number of clusters of these sizes identifies the model; use larger "
                         "clusters or fewer components");
}

Vector Planner::standard_errors(double clusters, const Execution& execution) const {
  require(clusters > 0, "the number of clusters must be positive; got ", clusters);
  return mixinfer::standard_errors(information_, execution) / std::sqrt(clusters);
}

double Planner::clusters_for(const VectorView& wanted, const Execution& execution) const {
  const Vector errors = standard_errors(1, execution);
  require(wanted.size() == errors.size(), "expected ", errors.size(), " standard errors; got ",
          wanted.size());
  require((wanted.array() > 0).all(), "each wanted standard error must be positive");
  double ratio = 0;
  for (Index j = 0; j < errors.size(); ++j) ratio = std::fmax(ratio, errors[j] / wanted[j]);
  require(ratio > 0, "the chosen parameters lie on the boundary, so they have no standard error");
  return whole_clusters(ratio * ratio);
}

Effect Planner::effect(const Model& null) const {
  const Model& truth = information_.model();
  require_same_shape(null, truth, "the null");
  const double size =
      information_.quadratic_form(match_components(null, truth).theta() - truth.theta());
  require(size < kInfinity,
          "the truth is 0 or 1 where the null is not, and there the information says nothing of "
          "power; simulate it with a study");
  return {size, std::max<Index>(tested_dimensions(null), 1)};
}

Effect Planner::effect(const MatrixView& contrasts, const VectorView& values,
                       const Execution& execution) const {
  const ChiSquaredTest test = linear_functions(information_, contrasts, execution).test(values);
  return {test.statistic, test.degrees};
}

}  // namespace mixinfer
