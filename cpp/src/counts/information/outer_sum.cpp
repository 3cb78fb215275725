#include "counts/information/outer_sum.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/product.hpp"

namespace mixinfer {
namespace {

constexpr Index kHeldRows = 64;

double loop_seconds(double entries) { return 0.5e-9 * entries * entries; }
double product_seconds(double size) { return 1e-9 * (18 + size * size / 60); }

}  // namespace

OuterSum::OuterSum(Index size) : sum_(zeros(size, size)) {}

double OuterSum::seconds(double entries, double size) {
  return 1e-9 * entries + std::min(loop_seconds(entries), product_seconds(size));
}

void OuterSum::add(double weight, std::span<const Entry> vector) {
  if (loop_seconds(static_cast<double>(vector.size())) <=
      product_seconds(static_cast<double>(sum_.rows()))) {
    for (const Entry& entry : vector) {
      const double scaled = weight * entry.value;
      double* line = &sum_(entry.index, 0);
      for (const Entry* other = vector.data(); other <= &entry; ++other) {
        line[other->index] += scaled * other->value;
      }
    }
    return;
  }
  if (batch_.size() == 0) {
    batch_.setZero(kHeldRows, sum_.cols());
    signs_.resize(kHeldRows);
  }
  const double root = std::sqrt(std::abs(weight));
  double* row = &batch_(held_, 0);
  for (const Entry& entry : vector) row[entry.index] = root * entry.value;
  signs_[held_] = std::copysign(1.0, weight);
  if (++held_ == kHeldRows) flush();
}

Matrix& OuterSum::finish() {
  flush();
  mirror_lower(sum_);
  return sum_;
}

void OuterSum::flush() {
  if (held_ == 0) return;
  auto rows = batch_.topRows(held_);
  if (signs_.head(held_).minCoeff() > 0) {
    add_lower_cross_product(rows, rows, sum_);
  } else {
    add_lower_cross_product(Matrix(signs_.head(held_).asDiagonal() * rows), rows, sum_);
  }
  rows.setZero();
  held_ = 0;
}

}  // namespace mixinfer
