#include "numeric/cholesky.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/parallel.hpp"
#include "numeric/platform.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

using Writable = Eigen::Ref<Matrix>;

/// So few rows are quicker one by one than by a matrix product.
constexpr Index kFewRows = 24;
/// The most rows, and the most columns, that are taken together.
constexpr Index kRowRun = 192;
constexpr Index kColumnRun = 240;

/// `target` becomes U'^-1 target. If it is `upper` itself, this is the factorisation.
bool substitute_rows(const MatrixView& upper, Writable target) {
  const bool factoring = upper.data() == target.data();
  const Index columns = target.cols();
  return vectorized([&] {
    for (Index i = 0; i < target.rows(); ++i) {
      double* row = &target(i, 0);
      for (Index above = 0; above < i; ++above) {
        const double* source = &target(above, 0);
        const double multiple = upper(above, i);
        MIXINFER_SIMD
        for (Index j = 0; j < columns; ++j) row[j] -= multiple * source[j];
      }
      if (!(upper(i, i) > 0)) return false;
      const double scale = 1 / (factoring ? std::sqrt(upper(i, i)) : upper(i, i));
      for (Index j = 0; j < columns; ++j) row[j] *= scale;
    }
    return true;
  });
}

/// How many of the rows to take first: about half, in whole tiles of a product.
Index leading_rows(Index rows) { return std::min(kRowRun, padded(rows / 2)); }

/// `target` becomes U'^-1 target.
void substitute(const MatrixView& upper, Writable target, const Execution& execution) {
  const Index size = upper.rows();
  if (size <= kMaxLanes) {
    substitute_rows(upper, target);
    return;
  }
  for (Index first = 0, rows = 0; first < size; first += rows) {
    if (size > kRowRun) execution.checkpoint();
    rows = std::min(leading_rows(size), size - first);
    subtract_cross_product(upper.block(0, first, first, rows), target.topRows(first),
                           target.middleRows(first, rows));
    substitute(upper.block(first, first, rows, rows), target.middleRows(first, rows), execution);
  }
}

/// Calls `body(first, columns, inner)` for runs that cover so many columns.
template <class Body>
void for_column_runs(Index columns, double seconds, const Execution& execution, const Body& body) {
  if (columns <= kColumnRun) return body(0, columns, execution);
  parallel_for({(columns + kColumnRun - 1) / kColumnRun, {}, seconds}, execution,
               [&](Index run, const Execution& inner) {
                 body(run * kColumnRun, std::min(kColumnRun, columns - run * kColumnRun), inner);
               });
}

/// Reads the upper triangle, and leaves nothing of use below it.
bool factor_upper(Writable matrix, const Execution& execution) {
  const Index size = matrix.rows();
  if (size <= kFewRows) return substitute_rows(matrix, matrix);
  for (Index first = 0, rows = 0; first < size; first += rows) {
    if (size > kRowRun) execution.checkpoint();
    rows = std::min(leading_rows(size), size - first);
    const auto above = matrix.block(0, first, first, rows);
    auto corner = matrix.block(first, first, rows, rows);
    if (first > 0) {
      Matrix known = Matrix::Zero(rows, rows);
      add_lower_cross_product(above, above, known);
      corner.triangularView<Eigen::Upper>() -= known.transpose();
    }
    if (!factor_upper(corner, execution)) return false;
    auto right = matrix.topRightCorner(first + rows, size - first - rows);
    if (right.cols() == 0) break;
    const auto solve = [&](Index column, Index columns, const Execution& inner) {
      auto target = right.block(first, column, rows, columns);
      subtract_cross_product(above, right.block(0, column, first, columns), target);
      substitute(corner, target, inner);
    };
    for_column_runs(right.cols(), product_seconds(rows, first + rows, right.cols()), execution,
                    solve);
  }
  return true;
}

}  // namespace

bool Cholesky::factor(const MatrixView& matrix, const Execution& execution) {
  upper_.resize(matrix.rows(), matrix.cols());
  prefer_huge_pages(upper_.data(), upper_.size());
  upper_ = matrix;
  factor_in_place(execution);
  return positive_definite_;
}

void Cholesky::factor_in_place(const Execution& execution) {
  positive_definite_ = factor_upper(upper_, execution);
  reciprocals_ = upper_.diagonal().cwiseInverse();
}

void Cholesky::solve_in_place(Eigen::Ref<Vector> right_side) const {
  const Index size = upper_.rows();
  double* x = right_side.data();
  if (size <= kFewRows) {
    // Vectors would stall here, loading entries that were just stored one by one.
    for (Index i = 0; i < size; ++i) {
      double left = x[i];
      for (Index j = 0; j < i; ++j) left -= upper_(j, i) * x[j];
      x[i] = left * reciprocals_[i];
    }
    for (Index i = size - 1; i >= 0; --i) {
      double left = x[i];
      for (Index j = size - 1; j > i; --j) left -= upper_(i, j) * x[j];
      x[i] = left * reciprocals_[i];
    }
    return;
  }
  vectorized([&] {
    for (Index i = 0; i < size; ++i) {
      const double* row = &upper_(i, 0);
      const double value = x[i] *= reciprocals_[i];
      MIXINFER_SIMD
      for (Index j = i + 1; j < size; ++j) x[j] -= value * row[j];
    }
    for (Index i = size - 1; i >= 0; --i) {
      const double* row = &upper_(i, 0);
      double known = 0;
      MIXINFER_SIMD_SUM(known)
      for (Index j = i + 1; j < size; ++j) known += row[j] * x[j];
      x[i] = (x[i] - known) * reciprocals_[i];
    }
  });
}

Matrix Cholesky::whitened(Matrix b, const Execution& execution) const {
  for_column_runs(b.cols(), product_seconds(b.rows(), b.rows(), b.cols()) / 2, execution,
                  [&](Index first, Index columns, const Execution& inner) {
                    substitute(upper_, b.middleCols(first, columns), inner);
                  });
  return b;
}

void Cholesky::visit_inverse_factor(const std::function<void(Index, const Matrix&)>& use,
                                    const Execution& execution) const {
  const Index size = upper_.rows();
  for_column_runs(size, product_seconds(size, size, size) / 6, execution,
                  [&](Index first, Index columns, const Execution& inner) {
                    Matrix run = Matrix::Identity(size - first, columns);
                    substitute(upper_.bottomRightCorner(run.rows(), run.rows()), run, inner);
                    use(first, run);
                  });
}

Vector Cholesky::inverse_diagonal(const Execution& execution) const {
  Vector diagonal = Vector::Zero(upper_.rows());
  const auto add_squares = [&](Index first, const Matrix& run) {
    for (const auto& row : run.rowwise()) diagonal.segment(first, run.cols()) += row.cwiseAbs2();
  };
  visit_inverse_factor(add_squares, execution);
  return diagonal;
}

// With R = U'^-1, rows [first, last) of R'R need only the rows of R from `first` on. So they can
// replace those of R in order.
Matrix Cholesky::inverse(const Execution& execution) const {
  const Index size = upper_.rows();
  Matrix result = zeros(size, size);
  const auto keep = [&](Index first, const Matrix& run) {
    result.block(first, first, run.rows(), run.cols()) = run;
  };
  visit_inverse_factor(keep, execution);
  for (Index first = 0; first < size; first += kRowRun) {
    const Index rows = std::min(kRowRun, size - first);
    const Matrix left = result.block(first, first, size - first, rows);
    const auto multiply = [&](Index column, Index columns, const Execution& inner) {
      inner.checkpoint();
      result.block(first, column, rows, columns) =
          cross_product(left, result.block(first, column, size - first, columns));
    };
    for_column_runs(first, product_seconds(rows, size - first, first), execution, multiply);
    auto corner = result.block(first, first, rows, rows);
    corner.setZero();
    add_lower_cross_product(left, left, corner);
  }
  mirror_lower(result);
  return result;
}

double Cholesky::log_determinant() const { return 2 * upper_.diagonal().array().log().sum(); }

}  // namespace mixinfer
