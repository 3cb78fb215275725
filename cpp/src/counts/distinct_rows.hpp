#pragma once

#include <functional>

#include "counts/table.hpp"

namespace mixinfer {

/// Rows that are read where they lie, so that a large table is copied only once.
struct RowReader {
  Index columns = 0;
  /// One for each row.
  Vector frequencies;
  /// The non-zero cells of a row, which it may put in `space`. Threads may share it.
  std::function<std::span<const Cell>(Index row, std::vector<Cell>& space)> read;
};

/// The distinct rows, in an order that depends on their contents alone, with their frequencies
/// summed. `places` receives the new place of each old row.
SparseRows distinct_rows(const RowReader& rows, std::vector<Index>& places,
                         const Execution& execution);

}  // namespace mixinfer
