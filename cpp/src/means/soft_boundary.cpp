#include "means/soft_boundary.hpp"

#include <cmath>

#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// The expectations of eta^(i + j) times the polynomial `weight`.
MatrixInequality hankel(Index order, const std::vector<double>& weight) {
  const auto degree = static_cast<Index>(weight.size()) - 1;
  const Index size = (order - degree) / 2 + 1;
  MatrixInequality result{Matrix::Zero(size, size), {}};
  result.slopes.assign(order - 1, result.constant);
  std::vector<double> factorials{1};
  for (Index j = 1; j <= order; ++j) factorials.push_back(j * factorials.back());
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) {
      for (Index k = 0; k <= degree; ++k) {
        const Index power = i + j + k;
        if (power == 0) result.constant(i, j) = weight[k];
        if (power >= 2) result.slopes[power - 2](i, j) = weight[k] * factorials[power];
      }
    }
  }
  return result;
}

}  // namespace

void require_outside_mass(double outside_mass) {
  require(outside_mass >= 0 && outside_mass < 1,
          "outside_mass must be at least 0 and below 1; got ", outside_mass);
}

// The part on the grid has mass 1 - m and a first moment that the mass m outside must balance.
// Those pairs form a triangle; the extremes are two points at its corners and one point along its
// sides.
Matrix extreme_expectations(const VectorView& offsets, const MatrixView& features,
                            double outside_mass, Interval limits) {
  require_outside_mass(outside_mass);
  const Index size = offsets.size();
  std::vector<double> entries(features.cols(), 0);
  const auto add = [&](Index a, double weight_a, Index b, double weight_b) {
    for (Index j = 0; j < features.cols(); ++j) {
      entries.push_back(weight_a * features(a, j) + weight_b * features(b, j));
    }
  };
  const auto add_pairs = [&](double mass, double moment) {
    const double mean = moment / mass;
    for (Index a = 0; a < size && offsets[a] < mean; ++a) {
      for (Index b = size - 1; b >= 0 && offsets[b] > mean; --b) {
        const double share = (mean - offsets[a]) / (offsets[b] - offsets[a]);
        add(a, mass * (1 - share), b, mass * share);
      }
    }
  };
  add_pairs(1, 0);
  if (outside_mass > 0) {
    add_pairs(1 - outside_mass, -outside_mass * limits.low);
    add_pairs(1 - outside_mass, -outside_mass * limits.high);
    for (Index a = 0; a < size; ++a) {
      const double needed = offsets[a] / (offsets[a] - (offsets[a] > 0 ? limits.low : limits.high));
      if (needed > outside_mass) continue;
      add(a, 1 - needed, a, 0);
      add(a, 1 - outside_mass, a, 0);
    }
  }
  const auto count = static_cast<Index>(entries.size()) / features.cols();
  return Matrix::Map(entries.data(), count, features.cols());
}

Matrix MatrixInequality::at(const VectorView& coefficients) const {
  Matrix result = constant;
  for (Index j = 0; j < coefficients.size(); ++j) result += coefficients[j] * slopes[j];
  return result;
}

std::vector<MatrixInequality> moment_conditions(Index order, Interval offsets) {
  const auto [low, high] = offsets;
  if (order % 2 == 1) return {hankel(order, {-low, 1}), hankel(order, {high, -1})};
  return {hankel(order, {1}), hankel(order, {-low * high, low + high, -1})};
}

}  // namespace mixinfer
