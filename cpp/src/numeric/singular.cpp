#include "numeric/singular.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "numeric/platform.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

MIXINFER_INLINE double dot(const double* a, const double* b, Index size) {
  double sum = 0;
  MIXINFER_SIMD_SUM(sum)
  for (Index i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

/// Rotates rows `a` and `b` so that their first `size` entries, whose squared norms are given,
/// become orthogonal. As many entries again follow and turn with them. Returns whether it had to.
MIXINFER_INLINE bool orthogonalise(double* a, double* b, Index size, double& aa, double& bb) {
  const double ab = dot(a, b, size);
  if (ab * ab <= 1e-28 * aa * bb) return false;
  const double ratio = (bb - aa) / (2 * ab);
  const double tangent =
      std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(1 + ratio * ratio));
  const double cosine = 1 / std::sqrt(1 + tangent * tangent);
  const double sine = cosine * tangent;
  double new_aa = 0;
  double new_bb = 0;
  MIXINFER_SIMD
  for (Index i = 0; i < 2 * size; ++i) {
    const double turned = cosine * a[i] - sine * b[i];
    b[i] = sine * a[i] + cosine * b[i];
    a[i] = turned;
  }
  MIXINFER_SIMD_SUM(new_aa, new_bb)
  for (Index i = 0; i < size; ++i) {
    new_aa += a[i] * a[i];
    new_bb += b[i] * b[i];
  }
  aa = new_aa;
  bb = new_bb;
  return true;
}

}  // namespace

// One Householder reflection for each column folds the new rows into the triangle.
void TallMatrix::append(const MatrixView& rows) {
  const Index size = triangle_.cols();
  const Index height = rows.rows();
  Matrix columns = rows.transpose();
  vectorized([&] {
    for (Index j = 0; j < size; ++j) {
      const double* below = columns.data() + j * height;
      const double squares = dot(below, below, height);
      if (!std::isnormal(squares)) continue;
      const double top = triangle_(j, j);
      const double norm = std::copysign(std::sqrt(top * top + squares), top);
      const double head = top + norm;
      triangle_(j, j) = -norm;
      for (Index k = j + 1; k < size; ++k) {
        double* other = columns.data() + k * height;
        const double multiple =
            (head * triangle_(j, k) + dot(below, other, height)) / (norm * head);
        triangle_(j, k) -= multiple * head;
        MIXINFER_SIMD
        for (Index i = 0; i < height; ++i) other[i] -= multiple * below[i];
      }
    }
  });
}

// Hestenes' one-sided Jacobi method on the triangle's columns, with the rotations kept beside them.
SingularSystem TallMatrix::singular_system(const Execution& execution) const {
  constexpr int kMostSweeps = 100;
  const Index size = triangle_.cols();
  const Index width = padded(size);
  const double scale = std::max(triangle_.cwiseAbs().maxCoeff(), 1e-300);
  Matrix work = Matrix::Zero(size, 2 * width);
  work.leftCols(size) = triangle_.transpose() / scale;
  work.middleCols(width, size).setIdentity();
  Vector squares = work.leftCols(size).rowwise().squaredNorm();
  // Below this a column is rounding error, and needs no direction of its own.
  const double noise = 1e-33 * squares.sum();
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (int sweep = 0;; ++sweep) {
    require<NotConverged>(sweep < kMostSweeps, "the singular values did not converge");
    execution.checkpoint();
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return squares[a] > squares[b]; });
    const bool turned = vectorized([&] {
      bool any = false;
      for (Index i = 0; i < size; ++i) {
        for (Index j = i + 1; j < size; ++j) {
          const Index a = order[i];
          const Index b = order[j];
          if (squares[a] <= noise || squares[b] <= noise) continue;
          any = orthogonalise(&work(a, 0), &work(b, 0), width, squares[a], squares[b]) || any;
        }
      }
      return any;
    });
    if (!turned) break;
  }
  SingularSystem system{Vector(size), Matrix(size, size)};
  for (Index k = 0; k < size; ++k) {
    system.values[k] = scale * std::sqrt(squares[order[k]]);
    system.vectors.col(k) = work.row(order[k]).segment(width, size);
  }
  return system;
}

}  // namespace mixinfer
