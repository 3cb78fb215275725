// How many clusters a study needs, from the exact information. The figures are large-sample ones.
#pragma once

#include "mixinfer/counts/information.hpp"

namespace mixinfer {

/// How far a truth lies from a null hypothesis, for each cluster that is sampled.
struct Effect {
  /// The non-centrality of the Wald statistic, for one cluster.
  double size = 0;
  Index degrees = 0;

  /// Of the test at the level `alpha`.
  double power(double clusters, double alpha = 0.05) const;
  /// The fewest clusters that give this power.
  double clusters_for(double power, double alpha = 0.05) const;
};

/// The precision and power of samples from a supposed truth.
///
///     const Planner planner(truth, {{.trials = 20}});
///     const double n = planner.effect(null).clusters_for(0.8);
class Planner {
 public:
  /// Clusters will have `sizes` in the proportions given.
  Planner(const Model& truth, ClusterSizes sizes, const Execution& execution = {});

  /// Where the exact information is out of reach, the clusters simulated to find it; else 0.
  double drawn() const { return drawn_; }

  /// As `mixinfer::standard_errors` gives them.
  Vector standard_errors(double clusters, const Execution& execution = {}) const;
  /// The fewest clusters at which no standard error is above its entry of `wanted`, which follows
  /// `Model::parameters()` and may hold infinity.
  double clusters_for(const VectorView& wanted, const Execution& execution = {}) const;

  /// Against a whole model, whose components are matched first.
  Effect effect(const Model& null) const;
  /// Against the hypothesis that `contrasts` times theta equals `values`.
  Effect effect(const MatrixView& contrasts, const VectorView& values,
                const Execution& execution = {}) const;

 private:
  double drawn_ = 0;
  /// Of one average cluster.
  Information information_;
};

}  // namespace mixinfer
