#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <limits>

namespace mixinfer {

/// Sizes and places, which count from 0.
using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using IntVector = Eigen::Matrix<std::int64_t, Eigen::Dynamic, 1>;
/// Matrices are row-major throughout: a row is a cluster, a component or a draw.
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using IntMatrix = Eigen::Matrix<std::int64_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Arguments. A view takes any Eigen expression, and copies only one that has another layout.
using VectorView = Eigen::Ref<const Vector>;
using IntVectorView = Eigen::Ref<const IntVector>;
using MatrixView = Eigen::Ref<const Matrix>;
using IntMatrixView = Eigen::Ref<const IntMatrix>;

/// Short names for the limits of a double.
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

/// A closed range. Either end may be infinite.
struct Interval {
  double low = 0;
  double high = 0;
};

}  // namespace mixinfer
