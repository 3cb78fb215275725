// Which expectations a mixing distribution with mean zero can have.
#pragma once

#include <vector>

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

void require_outside_mass(double outside_mass);

/// The expectations of `features`, which has a row for each of `offsets` and vanishes at 0 and off
/// the grid, under every extreme mixing with mean zero. At most `outside_mass` may lie off the
/// grid, within the offsets `limits`. With none, these are the point mass at 0 and the two-point
/// laws.
Matrix extreme_expectations(const VectorView& offsets, const MatrixView& features,
                            double outside_mass, Interval limits);

/// A symmetric matrix that is affine in the coefficients c_j = E eta^j / j!, from j = 2.
struct MatrixInequality {
  Matrix constant;
  std::vector<Matrix> slopes;

  Matrix at(const VectorView& coefficients) const;
};

/// Hausdorff's conditions: a distribution on `offsets` has the coefficients up to `order` exactly
/// when both of these Hankel matrices are positive semidefinite.
std::vector<MatrixInequality> moment_conditions(Index order, Interval offsets);

}  // namespace mixinfer
