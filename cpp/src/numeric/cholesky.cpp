#include "numeric/cholesky.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/platform.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

constexpr Index kBlock = 24;

/// Rows [first, last) of `target` become those of U'^-1 target, over columns [from, to), given that
/// the rows above have been subtracted. With `target` = `upper`, this is the factorisation itself.
bool substitute_rows(const Matrix& upper, Matrix& target, Index first, Index last, Index from,
                     Index to) {
  const bool factoring = &upper == &target;
  return vectorized([&] {
    for (Index i = first; i < last; ++i) {
      double* row = &target(i, 0);
      for (Index above = first; above < i; ++above) {
        const double* source = &target(above, 0);
        const double multiple = upper(above, i);
        MIXINFER_SIMD
        for (Index j = from; j < to; ++j) row[j] -= multiple * source[j];
      }
      if (!(upper(i, i) > 0)) return false;
      const double scale = 1 / (factoring ? std::sqrt(upper(i, i)) : upper(i, i));
      for (Index j = from; j < to; ++j) row[j] *= scale;
    }
    return true;
  });
}

/// Subtracts from rows [first, last) of `target` what the rows above them contribute.
void subtract_rows_above(const Matrix& upper, Matrix& target, Index first, Index last, Index from,
                         Index to) {
  if (first == 0) return;
  const Matrix negated = -upper.block(0, first, first, last - first);
  add_cross_product(negated, target.block(0, from, first, to - from),
                    target.block(first, from, last - first, to - from));
}

}  // namespace

bool Cholesky::factor(const MatrixView& matrix, const Execution& execution) {
  upper_ = matrix;
  const Index size = upper_.rows();
  positive_definite_ = true;
  for (Index first = 0; first < size && positive_definite_; first += kBlock) {
    if (first > 0) execution.checkpoint();
    const Index last = std::min(size, first + kBlock);
    subtract_rows_above(upper_, upper_, first, last, first, size);
    positive_definite_ = substitute_rows(upper_, upper_, first, last, first, size);
  }
  inverse_diagonal_ = upper_.diagonal().cwiseInverse();
  return positive_definite_;
}

void Cholesky::solve_in_place(Eigen::Ref<Vector> right_side) const {
  const Index size = upper_.rows();
  double* x = right_side.data();
  if (size <= kBlock) {
    // Vectors would stall here, loading entries that were just stored one by one.
    for (Index i = 0; i < size; ++i) {
      double left = x[i];
      for (Index j = 0; j < i; ++j) left -= upper_(j, i) * x[j];
      x[i] = left * inverse_diagonal_[i];
    }
    for (Index i = size - 1; i >= 0; --i) {
      double left = x[i];
      for (Index j = size - 1; j > i; --j) left -= upper_(i, j) * x[j];
      x[i] = left * inverse_diagonal_[i];
    }
    return;
  }
  vectorized([&] {
    for (Index i = 0; i < size; ++i) {
      const double* row = &upper_(i, 0);
      const double value = x[i] *= inverse_diagonal_[i];
      MIXINFER_SIMD
      for (Index j = i + 1; j < size; ++j) x[j] -= value * row[j];
    }
    for (Index i = size - 1; i >= 0; --i) {
      const double* row = &upper_(i, 0);
      double known = 0;
      MIXINFER_SIMD_SUM(known)
      for (Index j = i + 1; j < size; ++j) known += row[j] * x[j];
      x[i] = (x[i] - known) * inverse_diagonal_[i];
    }
  });
}

Matrix Cholesky::inverse(const Execution& execution) const {
  const Index size = upper_.rows();
  Matrix root = Matrix::Identity(size, size);
  Matrix result = Matrix::Zero(size, size);
  for (Index first = 0; first < size; first += kBlock) {
    execution.checkpoint();
    const Index last = std::min(size, first + kBlock);
    subtract_rows_above(upper_, root, first, last, 0, first);
    substitute_rows(upper_, root, first, last, 0, last);
    const auto rows = root.block(first, 0, last - first, last);
    add_lower_cross_product(rows, rows, result.topLeftCorner(last, last));
  }
  mirror_lower(result);
  return result;
}

double Cholesky::log_determinant() const { return 2 * upper_.diagonal().array().log().sum(); }

}  // namespace mixinfer
