#include "numeric/singular.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "numeric/padded_dot.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// This share of a matrix's sum of squares is only rounding.
constexpr double kRoundingShare = 1e-31;

/// Takes `multiple` times `a` from `b`.
template <int Lanes>
MIXINFER_INLINE void subtract_multiple(double multiple, const double* a, double* b, Index size) {
  Pack<Lanes> left, right;
  for (Index i = 0; i < size; i += Lanes) {
    left.load(a + i);
    right.load(b + i);
    right.lanes -= multiple * left.lanes;
    right.store(b + i);
  }
}

/// Rotates `a` and `b`, whose squared norms are given, until they are orthogonal. Returns whether
/// it had to.
template <int Lanes>
MIXINFER_INLINE bool orthogonalise(double* a, double* b, Index size, double& aa, double& bb) {
  const double ab = padded_dot<Lanes>(a, b, size);
  if (ab * ab <= 1e-28 * aa * bb) return false;
  double tangent = ab / (bb - aa);
  double cosine = 1;
  // Most angles are so small that their squares vanish.
  if (std::abs(tangent) > 1e-9) {
    const double ratio = (bb - aa) / (2 * ab);
    tangent = std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(1 + ratio * ratio));
    cosine = 1 / std::sqrt(1 + tangent * tangent);
  }
  const double sine = cosine * tangent;
  Pack<Lanes> left, right, turned;
  for (Index i = 0; i < size; i += Lanes) {
    left.load(a + i);
    right.load(b + i);
    turned.lanes = cosine * left.lanes - sine * right.lanes;
    turned.store(a + i);
    turned.lanes = sine * left.lanes + cosine * right.lanes;
    turned.store(b + i);
  }
  aa -= tangent * ab;
  bb += tangent * ab;
  return true;
}

/// Hestenes' one-sided Jacobi method. Returns the rows' squared norms.
Vector orthogonalise_rows(Matrix& rows, const Execution& execution) {
  constexpr int kMostSweeps = 100;
  Vector squares(rows.rows());
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    execution.checkpoint();
    const bool turned = vectorized([&](auto lanes) {
      // The rotations' updates lose digits.
      for (Index a = 0; a < rows.rows(); ++a) {
        squares[a] = padded_dot<lanes>(&rows(a, 0), &rows(a, 0), rows.cols());
      }
      bool any = false;
      // Pairs with one sum share no row, so the processor can overlap their rotations.
      for (Index sum = 1; sum <= 2 * rows.rows() - 3; ++sum) {
        for (Index a = std::max<Index>(0, sum - rows.rows() + 1); 2 * a < sum; ++a) {
          const Index b = sum - a;
          any |=
              orthogonalise<lanes>(&rows(a, 0), &rows(b, 0), rows.cols(), squares[a], squares[b]);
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
  vectorized([&](auto lanes) {
    const auto reflect = [&](Index j, double* row) {
      const double* mirror = &mirrors(j, 0);
      subtract_multiple<lanes>(padded_dot<lanes>(mirror, row, width) / std::abs(mirror[j]), mirror,
                               row, width);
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
void TallMatrix::append_transposed(const MatrixView& block, double rounding) {
  const Index size = factor_.cols();
  const Index height = padded(factor_.rows() + block.cols());
  Matrix columns = Matrix::Zero(size, height);
  columns.leftCols(factor_.rows()) = factor_.transpose();
  columns.middleCols(factor_.rows(), block.cols()) = block;
  Vector squares = columns.rowwise().squaredNorm();
  const double noise = std::max({kRoundingShare * squares.sum(), rounding, 1e-305});
  Matrix factor = Matrix::Zero(std::min(size, height), size);
  Index rank = 0;
  vectorized([&](auto lanes) {
    for (Index pivot = 0; rank < factor.rows() && squares.sum() > noise; ++rank) {
      const double norm = std::sqrt(squares.maxCoeff(&pivot));
      factor(rank, pivot) = norm;
      squares[pivot] = 0;
      const double* longest = &columns(pivot, 0);
      double* row = &factor(rank, 0);
      // Separate passes let the processor overlap the columns.
      for (Index k = 0; k < size; ++k) {
        if (squares[k] > 0) row[k] = padded_dot<lanes>(longest, &columns(k, 0), height) / norm;
      }
      for (Index k = 0; k < size; ++k) {
        if (squares[k] == 0) continue;
        double* column = &columns(k, 0);
        subtract_multiple<lanes>(row[k] / norm, longest, column, height);
        squares[k] = padded_dot<lanes>(column, column, height);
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
