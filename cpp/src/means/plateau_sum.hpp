#pragma once

#include <algorithm>

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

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
