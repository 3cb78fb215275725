// Matrix products on the widest vectors that the processor has; Eigen's are fixed at build time.
#pragma once

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// out += a b
void add_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out);

/// out += a' b, the sum of the outer products of their rows.
void add_cross_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out);
/// out -= a' b
void subtract_cross_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out);

/// out += a' b for a sum known to be symmetric, at half the cost. Only the lower triangle of `out`
/// is meaningful afterwards, until `mirror_lower` fills the rest.
void add_lower_cross_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out);

void mirror_lower(Eigen::Ref<Matrix> matrix);

/// `Matrix::Zero`, but several times quicker where the matrix is large.
Matrix zeros(Index rows, Index columns);

/// A rough time for a large product on one thread.
inline double product_seconds(Index rows, Index depth, Index columns) {
  return 4.5e-11 * static_cast<double>(rows) * static_cast<double>(depth * columns);
}

inline Matrix product(const MatrixView& a, const MatrixView& b) {
  Matrix out = Matrix::Zero(a.rows(), b.cols());
  add_product(a, b, out);
  return out;
}

inline Matrix cross_product(const MatrixView& a, const MatrixView& b) {
  Matrix out = Matrix::Zero(a.cols(), b.cols());
  add_cross_product(a, b, out);
  return out;
}

}  // namespace mixinfer
