#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "mixinfer/counts/information.hpp"

namespace mixinfer {

inline constexpr Index kMaxComponents = 500;

enum class FitMethod {
  /// A search for the global maximum; from a given start, the quickest climb to a local one.
  automatic,
  approximate_scoring,
  exact_scoring,
  /// Approximate scoring to convergence, then one exact step.
  one_step,
  /// Approximate scoring until it slows, then exact scoring.
  hybrid,
  em,
};

constexpr auto names(FitMethod) {
  return std::to_array<std::string_view>(
      {"auto", "approximate-scoring", "exact-scoring", "one-step", "hybrid", "em"});
}

struct FitOptions {
  /// Ignored where `start` is given.
  Index components = 1;
  FitMethod method = FitMethod::automatic;
  /// Where to climb from, in place of a search.
  std::optional<Model> start = std::nullopt;
  std::uint64_t seed = 0;
  /// Scales the search for the global maximum: 10 looks about ten times as long.
  double effort = 1;
  /// The fit has converged when the squared score, scaled by the information, is below this.
  double tolerance = 1e-10;
  /// Of the last climb.
  Index max_iterations = 100'000;
};

/// A maximum-likelihood fit. Components are ordered by falling weight; one that adds nothing to
/// the likelihood has weight 0.
struct Fit {
  Model model;
  Counts counts;
  /// With the multinomial coefficients.
  double loglik = 0;
  bool converged = false;
  FitMethod method = FitMethod::automatic;
  /// The log-likelihood at the start of the winning climb and after each of its steps.
  std::vector<double> trace = {};

  /// Categories that never occur are not counted.
  Index n_parameters() const;
  /// Lower is better. BIC counts clusters, not trials.
  double aic() const;
  double bic() const;
  /// BIC plus twice the entropy of the memberships.
  double icl(const Execution& execution = {}) const;

  /// Whether the data tell all the parameters apart, so that `information` is regular.
  bool identified(const Execution& execution = {}) const;

  /// The information at the estimate: by default the exact one, or the observed one for a model
  /// that has no other. Throws `NotIdentified`, with the number of components that the data do
  /// identify, rather than return a singular matrix.
  Information information(const InformationOptions& options = {},
                          const Execution& execution = {}) const;
};

/// The components by falling weight. Weights that differ only by the error of a fit count as equal,
/// and the probabilities then decide.
Model in_fixed_order(const Model& model);

/// The standard error of each entry of `Model::parameters()`, but of rho where that holds rho^2.
/// A parameter on the boundary has none, and gets NaN.
Vector standard_errors(const Information& information, const Execution& execution = {});

/// Throws `NotConverged` rather than return an unconverged fit, unless `options` names a method.
Fit fit(const ModelKind& kind, const Counts& counts, const FitOptions& options = {},
        const Execution& execution = {});

}  // namespace mixinfer
