#pragma once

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

  /// Reuses the storage of an earlier factor. Returns `positive_definite()`.
  bool factor(const MatrixView& matrix, const Execution& execution = {});

  bool positive_definite() const { return positive_definite_; }
  void solve_in_place(Eigen::Ref<Vector> right_side) const;
  Vector solve(Vector right_side) const {
    solve_in_place(right_side);
    return right_side;
  }
  Matrix inverse(const Execution& execution = {}) const;
  double log_determinant() const;

 private:
  Matrix upper_;
  Vector inverse_diagonal_;
  bool positive_definite_ = false;
};

}  // namespace mixinfer
