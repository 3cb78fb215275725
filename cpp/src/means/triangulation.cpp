#include "means/triangulation.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/elementary.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// By Gaussian elimination, which overwrites the matrix.
double absolute_determinant(Matrix& matrix) {
  double result = 1;
  for (Index j = 0; j < matrix.rows() && result > 0; ++j) {
    Index pivot = 0;
    result *= matrix.col(j).tail(matrix.rows() - j).cwiseAbs().maxCoeff(&pivot);
    matrix.row(j).swap(matrix.row(j + pivot));
    for (Index i = j + 1; i < matrix.rows(); ++i) {
      matrix.row(i) -= matrix(i, j) / matrix(j, j) * matrix.row(j);
    }
  }
  return result;
}

}  // namespace

Triangulation::Triangulation(const Hull& hull, const Triangulator& triangulate)
    : points_(hull.points()) {
  const Index rank = hull.rank();
  if (rank <= 1) {
    simplices_.resize(1, 2);
    hull.whitened().col(0).minCoeff(&simplices_(0, 0));
    hull.whitened().col(0).maxCoeff(&simplices_(0, 1));
  } else {
    require(triangulate != nullptr, "this prior needs a function to triangulate its hull");
    simplices_ = triangulate(hull.whitened().leftCols(rank));
    require(simplices_.rows() > 0 && simplices_.cols() == rank + 1 && simplices_.minCoeff() >= 0 &&
                simplices_.maxCoeff() < points_.rows(),
            "a triangulation must hold rows of ", rank + 1, " indices of points");
  }
  Matrix edges(simplices_.cols() - 1, simplices_.cols() - 1);
  const Matrix corners = hull.whitened().leftCols(edges.cols());
  double total = 0;
  for (const auto& simplex : simplices_.rowwise()) {
    for (Index k = 0; k < edges.rows(); ++k) {
      edges.row(k) = corners.row(simplex[k + 1]) - corners.row(simplex[0]);
    }
    cumulative_.push_back(total += absolute_determinant(edges));
  }
  log_volume_ = std::log(total) + hull.log_unit_volume();
}

void Triangulation::draw(Rng& rng, Matrix& out) const {
  out.setZero();
  Vector logs = Vector::NullaryExpr(out.cols() * simplices_.cols(), [&] { return rng.uniform(); });
  vectorized([values = logs.data(), size = logs.size()] {
    MIXINFER_SIMD
    for (Index i = 0; i < size; ++i) values[i] = simd::log(values[i]);
  });
  const double* next = logs.data();
  for (Index draw = 0; draw < out.cols(); ++draw) {
    const double volume = rng.uniform() * cumulative_.back();
    const auto found = std::lower_bound(cumulative_.begin(), cumulative_.end(), volume);
    double total = 0;
    for (const auto vertex : simplices_.row(found - cumulative_.begin())) {
      const double weight = -*next++;
      for (Index j = 0; j < out.rows(); ++j) out(j, draw) += weight * points_(vertex, j);
      total += weight;
    }
    out.col(draw) /= total;
  }
}

}  // namespace mixinfer
