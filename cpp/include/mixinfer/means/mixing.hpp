#pragma once

#include <cstdint>

#include "mixinfer/means/family.hpp"
#include "mixinfer/numeric/execution.hpp"

namespace mixinfer {

/// A discrete distribution of a family's mean.
struct MixingDistribution {
  Vector means;
  Vector weights;

  /// The population's mean.
  double mean() const;
  /// The standard deviation of the means, not of the observations.
  double sd() const;
  /// Throws `InvalidInput` unless this is a distribution on the family's means.
  void check(const Family& family) const;
};

/// The log-density of the family mixed over `mixing`.
Vector mixture_log_density(const Family& family, const MixingDistribution& mixing,
                           const VectorView& x);

/// `size` independent draws from the family mixed over `mixing`.
Vector sample_mixture(const Family& family, const MixingDistribution& mixing, Index size, Rng& rng,
                      const Execution& execution = {});

/// What `mixing_weights` found.
struct MixingWeights {
  Vector weights;
  double loglik = 0;
  /// A certificate: no weights have a log-likelihood above `loglik + gap`.
  double gap = 0;
  int iterations = 0;
};

/// The weights w on the simplex that maximise sum_i frequencies_i log (likelihood w)_i, for any
/// non-negative matrix with a row for each observation. Empty frequencies are all 1.
MixingWeights mixing_weights(const MatrixView& likelihood, const VectorView& frequencies = Vector(),
                             const Execution& execution = {});

}  // namespace mixinfer
