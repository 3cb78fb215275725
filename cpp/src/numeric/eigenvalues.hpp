#pragma once

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

struct SymmetricEigen {
  /// In rising order.
  Vector values;
  /// One in each column.
  Matrix vectors;
};

/// Eigen's solver, compiled once because it is slow to compile.
SymmetricEigen symmetric_eigen(const MatrixView& matrix);

}  // namespace mixinfer
