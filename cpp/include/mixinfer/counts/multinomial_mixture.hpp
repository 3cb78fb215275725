#pragma once

#include "mixinfer/counts/model.hpp"

namespace mixinfer {

/// Each cluster belongs to one component, and is multinomial with that component's probabilities.
struct MultinomialMixture : Model {
  /// `probs` has a row for each component.
  MultinomialMixture(const MatrixView& probs, const VectorView& weights);

  static const ModelKind& kind();
};

/// The multinomial mixture of two categories: successes and failures.
struct BinomialMixture : MultinomialMixture {
  /// `probs` holds each component's probability of success.
  BinomialMixture(const VectorView& probs, const VectorView& weights);
};

}  // namespace mixinfer
