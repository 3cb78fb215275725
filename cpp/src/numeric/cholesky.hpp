#pragma once

#include <functional>

#include "mixinfer/numeric/execution.hpp"
#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// The factor U of a symmetric matrix U'U. It is blocked over `add_cross_product`, so it runs on
/// wider vectors than Eigen's, and it can be cancelled.
class Cholesky {
 public:
  Cholesky() = default;
  explicit Cholesky(const MatrixView& matrix, const Execution& execution = {}) {
    factor(matrix, execution);
  }

  /// Takes over the matrix's storage.
  static Cholesky consuming(Matrix matrix, const Execution& execution = {}) {
    Cholesky result;
    result.upper_ = std::move(matrix);
    result.factor_in_place(execution);
    return result;
  }

  /// Reuses the storage of an earlier factor. Returns `positive_definite()`.
  bool factor(const MatrixView& matrix, const Execution& execution = {});

  bool positive_definite() const { return positive_definite_; }
  void solve_in_place(Eigen::Ref<Vector> right_side) const;
  Vector solve(Vector right_side) const {
    solve_in_place(right_side);
    return right_side;
  }
  Matrix inverse(const Execution& execution = {}) const;
  /// The diagonal of the inverse, at a third of its cost.
  Vector inverse_diagonal(const Execution& execution = {}) const;
  /// U'^-1 b, whose cross product with itself is b' (U'U)^-1 b.
  Matrix whitened(Matrix b, const Execution& execution = {}) const;
  double log_determinant() const;

 private:
  void factor_in_place(const Execution& execution);
  /// Calls `use(first, columns)` for runs of the columns of U'^-1, less the zeros above them.
  void visit_inverse_factor(const std::function<void(Index, const Matrix&)>& use,
                            const Execution& execution) const;

  Matrix upper_;
  Vector reciprocals_;
  bool positive_definite_ = false;
};

}  // namespace mixinfer
