// Checked conversion of a dense matrix to sparse rows.
#pragma once

#include "counts/table.hpp"

namespace mixinfer {

/// Throws `InvalidCell` unless `value` is a count.
void require_count(double value, Index row, Index column);
bool is_count(double value);

/// The rows from `first` to before `last`, each with frequency 1. `View` is `IntMatrixView`,
/// `Int32MatrixView` or `MatrixView`.
template <class View>
SparseRows rows_of_dense(const View& values, Index first, Index last, const Execution& execution);

}  // namespace mixinfer
