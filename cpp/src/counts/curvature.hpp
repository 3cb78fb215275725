#pragma once

#include <functional>
#include <span>
#include <vector>

#include "mixinfer/numeric/execution.hpp"
#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

class Model;

struct Entry {
  Index index;
  double value;
};
using SparseVector = std::vector<Entry>;

/// An information matrix in root coordinates z = sqrt(parameters): entry (i, j) is 4 z_i z_j times
/// that in the parameters. It stays finite where a probability is 0, and a multinomial's is 4 m
/// times the identity. Only directions that keep each block's sum matter, so any matrix that
/// agrees on those will do.
///
/// The matrix is diag(diagonal) + dense + the sum of weight * vector vector' over `outers`.
struct Curvature {
  struct Outer {
    double weight;
    SparseVector vector;
  };

  /// Positive for each parameter that has any information. It is also the scale against which the
  /// rest is judged singular, so it holds the complete-data part.
  Vector diagonal;
  /// Empty, or symmetric with both triangles filled.
  Matrix dense = {};
  std::vector<Outer> outers = {};
  /// Whether the rows of parameters that are 0 hold their values at `kFloor` to full relative
  /// accuracy, so that they give the one-sided limits. Otherwise those rows are ignored.
  bool one_sided = false;
  /// Where given, sums the matrix afresh along each row of `directions`. Rounding in the entries
  /// swamps the smallest eigenvalues, and a second sum in a better basis recovers them.
  std::function<Matrix(const Model& model, const Matrix& directions, const Execution&)> along = {};

  bool is_dense() const { return dense.size() > 0; }

  /// Adds weight * vector vector': into `dense` if there is one.
  void add_outer(double weight, std::span<const Entry> vector) {
    if (!is_dense()) {
      outers.push_back({weight, {vector.begin(), vector.end()}});
      return;
    }
    for (const Entry& row : vector) {
      double* line = &dense(row.index, 0);
      for (const Entry& column : vector) line[column.index] += weight * row.value * column.value;
    }
  }
};

}  // namespace mixinfer
