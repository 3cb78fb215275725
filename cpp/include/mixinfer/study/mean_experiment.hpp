#pragma once

#include <optional>

#include "mixinfer/means/inference.hpp"
#include "mixinfer/study/experiment.hpp"

namespace mixinfer {

/// What to simulate from a mixed population, and how to analyse it.
struct MeanDesign {
  /// The population is this family mixed over `mixing`.
  Family family;
  MixingDistribution mixing;
  Index size = 0;
  /// The family that the analysis assumes; by default the true one.
  std::optional<Family> fitted = std::nullopt;
  MeanOptions options = {};
  /// A mean that each interval also tests, for power.
  std::optional<double> null = std::nullopt;
};

/// Draws a sample and calls `infer_mean`. The intervals are "profile", which is that function's;
/// "unmixed", which ignores the mixing; and "student", from the sample's mean and variance.
class MeanExperiment final : public Experiment {
 public:
  explicit MeanExperiment(MeanDesign design);

  /// The data of replication i, given `Rng(seed, i)`.
  Vector sample(Rng& rng) const;

  void run(Rng& rng, Index row, Replications& out, const Execution& execution) const override;

 private:
  MeanDesign design_;
  double quantile_ = 0;
};

}  // namespace mixinfer
