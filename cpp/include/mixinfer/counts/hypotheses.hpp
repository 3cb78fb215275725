// Tests of a given model, and of functions of the parameters.
#pragma once

#include <functional>
#include <optional>

#include "mixinfer/counts/fit.hpp"

namespace mixinfer {

/// A measure of how far a fit lies from a given model. Each is chi-squared in large samples.
enum class Statistic {
  /// T = d' I d, for the difference d in theta and the exact information I at the estimate; the
  /// observed one for a model that has no other.
  wald,
  /// The same with the approximate information, which rejects far too often in small clusters.
  wald_approximate,
  wald_observed,
  likelihood_ratio,
  /// u' I^-1 u, for the score u and the expected information I at the given model.
  score,
};

constexpr auto names(Statistic) {
  return std::to_array<std::string_view>(
      {"wald", "wald-approximate", "wald-observed", "likelihood-ratio", "score"});
}

/// Which statistic to use, and where its p-value comes from.
struct TestOptions {
  Statistic statistic = Statistic::likelihood_ratio;
  /// If positive, the p-value comes from this many samples of the null, each fitted from it.
  Index bootstrap = 0;
  std::uint64_t seed = 0;
  /// `Fit::information()`, where it is already at hand.
  std::optional<Information> information = std::nullopt;
};

/// A statistic and its p-value.
struct ChiSquaredTest {
  double statistic = 0;
  Index degrees = 0;
  double p_value = 1;
  /// The statistic of each bootstrap sample. One that failed is NaN, and counts as more extreme.
  Vector simulated = {};
  /// For a score test whose information is out of exact reach, the clusters simulated to find it.
  double drawn = 0;
};

/// Tests that the data came from `null`, which has the kind and shape of the fitted model. The
/// labels of the components are matched first.
///
///     const auto test = test_model(result, truth, {.statistic = Statistic::wald});
ChiSquaredTest test_model(const Fit& fit, const Model& null, const TestOptions& options = {},
                          const Execution& execution = {});

/// Functions of the parameters, with their large-sample covariance.
struct Derived {
  Vector estimate;
  Matrix covariance;

  /// One for each function.
  Vector standard_errors() const { return covariance.diagonal().cwiseMax(0).cwiseSqrt(); }
  /// Wald intervals: a row (low, high) for each function.
  Matrix intervals(double level = 0.95) const;
  /// The Wald test that the functions equal `values`. One that follows from the others adds no
  /// degree of freedom.
  ChiSquaredTest test(const VectorView& values) const;
};

/// `contrasts` times theta, at the model of `information`.
Derived linear_functions(const Information& information, const MatrixView& contrasts,
                         const Execution& execution = {});

/// The delta method. Derivatives are central differences between legal models; a parameter on the
/// boundary is held fixed.
Derived delta_method(const Information& information,
                     const std::function<Vector(const Model&)>& function,
                     const Execution& execution = {});

}  // namespace mixinfer
