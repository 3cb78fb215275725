// The singular values of a tall matrix that arrives in blocks of rows. Unlike the eigenvalues of
// its cross product, their squares keep their digits down to about 1e-28 of the largest.
#pragma once

#include "mixinfer/numeric/execution.hpp"
#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

struct SingularSystem {
  /// In falling order.
  Vector values;
  /// The right singular vectors, one in each column.
  Matrix vectors;
};

/// Holds only the triangle R of the QR factorisation of the rows so far.
class TallMatrix {
 public:
  explicit TallMatrix(Index columns) : triangle_(Matrix::Zero(columns, columns)) {}

  void append(const MatrixView& rows);
  SingularSystem singular_system(const Execution& execution = {}) const;

 private:
  Matrix triangle_;
};

}  // namespace mixinfer
