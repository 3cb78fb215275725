// Sums over the rows of a likelihood matrix.
#pragma once

#include <algorithm>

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

/// The sum of `terms` over the plateau's rows, from `first` up to a row that never moves back.
class PlateauSum {
 public:
  PlateauSum(const Vector& plateau, const Vector& terms, Index first)
      : plateau_(plateau), terms_(terms), row_(first) {}

  double operator()(Index end) {
    for (; row_ < std::min(end, plateau_.size()); ++row_) sum_ += plateau_[row_] * terms_[row_];
    return sum_;
  }

 private:
  const Vector& plateau_;
  const Vector& terms_;
  Index row_;
  double sum_ = 0;
};

}  // namespace mixinfer
