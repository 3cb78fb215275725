#pragma once

#include <memory>
#include <optional>

#include "mixinfer/counts/hypotheses.hpp"
#include "mixinfer/counts/intervals.hpp"
#include "mixinfer/study/experiment.hpp"

namespace mixinfer {

/// Where the fit of a replication begins.
enum class Start {
  /// Each fit climbs from the target.
  truth,
  /// Each fit searches for the global maximum, as a user's would.
  search,
};

constexpr auto names(Start) { return std::to_array<std::string_view>({"truth", "search"}); }

/// What to simulate from a count model, and how to analyse it.
struct CountDesign {
  Model truth;
  ClusterSizes sizes;
  /// The kind and shape to fit, at the values that the estimates aim at; by default the truth. To
  /// fit another model, take it from `nearest_model`.
  std::optional<Model> target = std::nullopt;
  Start start = Start::truth;
  FitMethod method = FitMethod::automatic;
  /// By default T, T with the approximate information, and the likelihood ratio; or those of them
  /// that the model has.
  std::optional<std::vector<Statistic>> statistics = std::nullopt;
  /// The methods that give an interval for each entry of theta, and their level.
  std::vector<IntervalMethod> intervals = {};
  double level = 0.95;
  /// A model shaped like the target, which each statistic also tests, for power.
  std::optional<Model> null = std::nullopt;
};

/// Draws counts, fits them, matches the components to the target's and tests. It estimates theta.
class CountExperiment final : public Experiment {
 public:
  /// Throws `NotIdentified` rather than start from a target that is not identified.
  explicit CountExperiment(CountDesign design, const Execution& execution = {});

  /// False where these cluster sizes cannot tell the target's parameters apart.
  bool identified() const;

  /// The data of replication i, given `Rng(seed, i)`.
  Counts sample(Rng& rng, const Execution& execution = {}) const;
  /// The fit that a replication makes of them, with its components matched.
  Fit analyse(const Counts& counts, const Execution& execution = {}) const;

  void run(Rng& rng, Index row, Replications& out, const Execution& execution) const override;

 private:
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

/// What `nearest_model` finds.
struct NearestModel {
  Model model;
  /// Its error, in standard errors of one replication: 0 where every outcome could be weighed, and
  /// otherwise what a large simulated sample leaves.
  double error = 0;
};

/// The model of this kind and size that is nearest to `truth` by Kullback-Leibler divergence, which
/// is what maximum likelihood estimates when it fits the wrong model. A component that it does not
/// need has weight 0.
NearestModel nearest_model(const Model& truth, const ClusterSizes& sizes, const ModelKind& kind,
                           Index components, const Execution& execution = {});

}  // namespace mixinfer
