#pragma once

#include <span>

#include "counts/curvature.hpp"

namespace mixinfer {

/// A dense sum of weight * vector vector'. A matrix product is some thirty times quicker for each
/// entry than a plain loop, but it also visits the zeros; each vector takes the cheaper way.
class OuterSum {
 public:
  explicit OuterSum(Index size);

  /// The time for a vector with so many entries.
  static double seconds(double entries, double size);

  /// The indices must rise.
  void add(double weight, std::span<const Entry> vector);
  /// The sum so far, which the caller may change or move from.
  Matrix& finish();

 private:
  void flush();

  Matrix sum_;
  /// Rows that wait for a matrix product, each times the root of the size of its weight.
  Matrix batch_;
  Vector signs_;
  Index held_ = 0;
};

}  // namespace mixinfer
