#pragma once

#include "mixinfer/counts/model.hpp"

namespace mixinfer {

/// The random-clumped multinomial of Morel and Nagaraj: a leader picks a category by `probs`, and
/// each trial follows it with probability `rho`, or else picks by `probs` for itself.
struct RandomClumped : Model {
  RandomClumped(const VectorView& probs, double rho);

  static const ModelKind& kind();
};

}  // namespace mixinfer
