#pragma once

#include "numeric/elementary.hpp"

namespace mixinfer {

/// Replaces each entry of a whole matrix or vector by its exponential.
template <class Dense>
void exponentiate(Dense& logs) {
  vectorized([values = logs.data(), size = logs.size()] {
    MIXINFER_SIMD
    for (Index i = 0; i < size; ++i) values[i] = simd::exp(values[i]);
  });
}

}  // namespace mixinfer
