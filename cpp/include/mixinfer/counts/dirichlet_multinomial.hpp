#pragma once

#include "mixinfer/counts/model.hpp"

namespace mixinfer {

/// Each cluster draws its own probabilities from a Dirichlet distribution with mean `probs` and
/// precision (1 - rho^2) / rho^2. With two categories it is the beta-binomial.
struct DirichletMultinomial : Model {
  /// `rho` runs from 0, the multinomial, to 1, where a cluster falls wholly into one category.
  DirichletMultinomial(const VectorView& probs, double rho);

  static const ModelKind& kind();
};

/// Each cluster belongs to one component, and is Dirichlet-multinomial with its parameters.
struct DirichletMultinomialMixture : Model {
  /// `probs` has a row for each component.
  DirichletMultinomialMixture(const MatrixView& probs, const VectorView& rho,
                              const VectorView& weights);

  static const ModelKind& kind();
};

}  // namespace mixinfer
