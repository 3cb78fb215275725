#pragma once

#include <functional>

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// Cuts the convex hull of some points, one in each row, into simplices, each a row of indices.
/// Qhull's Delaunay triangulation is one such function; the library has none of its own.
using Triangulator = std::function<IntMatrix(const Matrix& points)>;

/// The convex hull of a set of points, one in each row.
class Hull {
 public:
  explicit Hull(Matrix points);

  const Matrix& points() const { return points_; }
  /// The points in coordinates in which they spread equally in every direction.
  const Matrix& whitened() const { return whitened_; }
  /// The logarithm of the volume that a whitened unit cube stands for.
  double log_unit_volume() const { return log_unit_volume_; }
  /// The number of directions in which the points spread at all.
  Index rank() const { return rank_; }

  /// To within a millionth of the hull's extent in each direction. It needs no facets, so it serves
  /// in any dimension.
  bool contains(const VectorView& point) const;

 private:
  Matrix points_;
  Vector centre_;
  Matrix whitening_;
  Matrix whitened_;
  double log_unit_volume_ = 0;
  Index rank_ = 0;
};

}  // namespace mixinfer
