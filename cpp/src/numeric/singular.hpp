// The singular values of a tall matrix that arrives in blocks of rows. Unlike the eigenvalues of
// its cross product, their squares keep their digits down to about 1e-28 of the largest.
#pragma once

#include "mixinfer/numeric/execution.hpp"
#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

struct SingularSystem {
  /// In falling order, and 0 past the numerical rank.
  Vector values;
  /// The right singular vectors, one in each column.
  Matrix vectors;
};

/// Holds only the R of a QR factorisation of the rows so far, cut to their numerical rank.
class TallMatrix {
 public:
  explicit TallMatrix(Index columns) : factor_(0, columns) {}

  void append(const MatrixView& rows) { append_transposed(rows.transpose()); }
  /// `rounding` is the sum of the squared errors in the block, where that is known to be large.
  void append_transposed(const MatrixView& block, double rounding = 0);
  SingularSystem singular_system(const Execution& execution = {}) const;

 private:
  Matrix factor_;
};

}  // namespace mixinfer
