// Checked conversion of a dense matrix to sparse rows.
#pragma once

#include "counts/table.hpp"

namespace mixinfer {

/// Throws `InvalidCell` unless `value` is a count.
void require_count(double value, Index row, Index column);
bool is_count(double value);
bool are_counts(const Vector& values);

/// Checks the rows from `first` to before `last`, and returns their number of non-zero cells.
/// `View` is `IntMatrixView`, `Int32MatrixView` or `MatrixView`.
template <class View>
Index require_counts(const View& values, Index first, Index last, const Execution& execution);

/// The non-zero cells of a checked row, which it puts in `space`.
template <class View>
std::span<const Cell> cells_of_row(const View& values, Index row, std::vector<Cell>& space) {
  const Index columns = values.cols();
  const auto* counts = values.row(row).data();
  space.resize(columns);
  Cell* next = space.data();
  // Writing every cell and keeping some avoids a branch that cannot be predicted.
  for (Index j = 0; j < columns; ++j) {
    const auto count = static_cast<std::uint32_t>(counts[j]);
    *next = {static_cast<std::uint32_t>(j), count};
    next += count != 0;
  }
  return {space.data(), next};
}

}  // namespace mixinfer
