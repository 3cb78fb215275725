#include "numeric/singular.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "numeric/platform.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// This share of a matrix's sum of squares is only rounding.
constexpr double kRoundingShare = 1e-31;

MIXINFER_INLINE double inner_product(const double* a, const double* b, Index size) {
  double sum = 0;
  MIXINFER_SIMD_SUM(sum)
  for (Index i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

/// Takes `multiple` times `a` from `b`, and returns the squared norm of what is left.
MIXINFER_INLINE double subtract_multiple(double multiple, const double* a, double* b, Index size) {
  double squares = 0;
  MIXINFER_SIMD_SUM(squares)
  for (Index i = 0; i < size; ++i) {
    b[i] -= multiple * a[i];
    squares += b[i] * b[i];
  }
  return squares;
}

/// Rotates `a` and `b`, whose squared norms are given, until they are orthogonal. Returns whether
/// it had to.
MIXINFER_INLINE bool orthogonalise(double* a, double* b, Index size, double& aa, double& bb) {
  const double ab = inner_product(a, b, size);
  if (ab * ab <= 1e-28 * aa * bb) return false;
  const double ratio = (bb - aa) / (2 * ab);
  const double tangent =
      std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(1 + ratio * ratio));
  const double cosine = 1 / std::sqrt(1 + tangent * tangent);
  const double sine = cosine * tangent;
  double new_aa = 0;
  double new_bb = 0;
  MIXINFER_SIMD_SUM(new_aa, new_bb)
  for (Index i = 0; i < size; ++i) {
    const double turned = cosine * a[i] - sine * b[i];
    b[i] = sine * a[i] + cosine * b[i];
    a[i] = turned;
    new_aa += a[i] * a[i];
    new_bb += b[i] * b[i];
  }
  aa = new_aa;
  bb = new_bb;
  return true;
}

/// Hestenes' one-sided Jacobi method. Returns the rows' squared norms.
Vector orthogonalise_rows(Matrix& rows, const Execution& execution) {
  constexpr int kMostSweeps = 100;
  Vector squares = rows.rowwise().squaredNorm();
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    execution.checkpoint();
    const bool turned = vectorized([&] {
      bool any = false;
      // Pairs with one sum share no row, so the processor can overlap their rotations.
      for (Index sum = 1; sum <= 2 * rows.rows() - 3; ++sum) {
        for (Index a = std::max<Index>(0, sum - rows.rows() + 1); 2 * a < sum; ++a) {
          const Index b = sum - a;
          any |= orthogonalise(&rows(a, 0), &rows(b, 0), rows.cols(), squares[a], squares[b]);
        }
      }
      return any;
    });
    if (!turned) return squares;
  }
  throw NotConverged("the singular values did not converge");
}

/// `basis` starts with `rank` orthonormal rows and goes on as the identity. Householder's
/// reflections, which would carry the first rows to the axes, carry the rest to their complement.
void complete_basis(Matrix& basis, Index rank) {
  const Index width = basis.cols();
  Matrix mirrors = basis.topRows(rank);
  vectorized([&] {
    const auto reflect = [&](Index j, double* row) {
      const double* mirror = &mirrors(j, 0);
      subtract_multiple(inner_product(mirror, row, width) / std::abs(mirror[j]), mirror, row,
                        width);
    };
    for (Index j = 0; j < rank; ++j) {
      mirrors(j, j) += std::copysign(1.0, mirrors(j, j));
      for (Index k = j + 1; k < rank; ++k) reflect(j, &mirrors(k, 0));
    }
    for (Index j = rank - 1; j >= 0; --j) {
      for (Index k = rank; k < basis.rows(); ++k) reflect(j, &basis(k, 0));
    }
  });
}

}  // namespace

// Modified Gram-Schmidt, longest column first, until only rounding is left.
void TallMatrix::append(const MatrixView& rows) {
  const Index size = factor_.cols();
  const Index height = padded(factor_.rows() + rows.rows());
  Matrix columns = Matrix::Zero(size, height);
  columns.leftCols(factor_.rows()) = factor_.transpose();
  columns.middleCols(factor_.rows(), rows.rows()) = rows.transpose();
  Vector squares = columns.rowwise().squaredNorm();
  const double noise = std::max(kRoundingShare * squares.sum(), 1e-305);
  Matrix factor = Matrix::Zero(std::min(size, height), size);
  Index rank = 0;
  vectorized([&] {
    for (Index pivot = 0; rank < factor.rows() && squares.sum() > noise; ++rank) {
      const double norm = std::sqrt(squares.maxCoeff(&pivot));
      factor(rank, pivot) = norm;
      squares[pivot] = 0;
      const double* longest = &columns(pivot, 0);
      for (Index k = 0; k < size; ++k) {
        if (squares[k] == 0) continue;
        factor(rank, k) = inner_product(longest, &columns(k, 0), height) / norm;
        squares[k] = subtract_multiple(factor(rank, k) / norm, longest, &columns(k, 0), height);
      }
    }
  });
  factor_ = factor.topRows(rank);
}

SingularSystem TallMatrix::singular_system(const Execution& execution) const {
  const Index rank = factor_.rows();
  const Index size = factor_.cols();
  const double scale = rank > 0 ? factor_.cwiseAbs().maxCoeff() : 1;
  Matrix rows = Matrix::Zero(rank, padded(size));
  rows.leftCols(size) = factor_ / scale;
  const Vector norms = orthogonalise_rows(rows, execution).cwiseSqrt();
  std::vector<Index> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return norms[a] > norms[b]; });
  Vector values = Vector::Zero(size);
  Matrix basis = Matrix::Identity(size, rows.cols());
  for (Index k = 0; k < rank; ++k) {
    values[k] = scale * norms[order[k]];
    basis.row(k) = rows.row(order[k]) / norms[order[k]];
  }
  complete_basis(basis, rank);
  return {values, basis.leftCols(size).transpose()};
}

}  // namespace mixinfer
