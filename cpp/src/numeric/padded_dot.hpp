#pragma once

#include "numeric/platform.hpp"

namespace mixinfer {

/// For a size that is a multiple of the vector width.
template <int Lanes>
MIXINFER_INLINE double padded_dot(const double* a, const double* b, Index size) {
  Pack<Lanes> even, odd, left, right;
  const auto add = [&](Pack<Lanes>& sum, Index i) {
    left.load(a + i);
    right.load(b + i);
    sum.lanes += left.lanes * right.lanes;
  };
  Index i = 0;
  for (; i + Lanes < size; i += Index{2} * Lanes) {
    add(even, i);
    add(odd, i + Lanes);
  }
  if (i < size) add(even, i);
  even.lanes += odd.lanes;
  return even.sum();
}

}  // namespace mixinfer
