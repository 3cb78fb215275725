#pragma once

#include <algorithm>
#include <functional>
#include <string_view>

#include "counts/table.hpp"

namespace mixinfer {

/// Rows that are read where they lie, so that a large table is copied once at most. Threads may
/// share it.
struct RowReader {
  /// Of rows that need no check.
  static RowReader of(const SparseRows& rows);

  Index rows = 0;
  Index columns = 0;
  /// About how many cells reading every row visits.
  Index cells = 0;
  /// The non-zero cells of a checked row, which it may put in `space`.
  std::function<std::span<const Cell>(Index row, std::vector<Cell>& space)> read = {};
  /// Throws unless the rows from `first` to before `last` hold counts.
  std::function<void(Index first, Index last)> check = [](Index /*first*/, Index /*last*/) {};
  /// How often each row occurred; empty for once.
  std::span<const double> frequencies = {};
};

/// For a row that lies far from the last, and will be needed soon.
inline void prefetch_start_of(std::span<const Cell> row) {
  constexpr std::size_t kCellsInLine = 8;
  for (std::size_t at = 0; at < std::min(row.size(), 8 * kCellsInLine); at += kCellsInLine) {
    prefetch(&row[at]);
  }
  if (!row.empty()) prefetch(&row.back());
}

/// How `for_each_block` cuts its work.
struct Blocks {
  /// What the monitor is told.
  std::string_view stage = {};
  /// Few enough to fit a cache.
  Index cells = 30'000;
  /// What a row costs beyond its cells, in cells.
  Index overhead = 10;
};

/// Checks each block of rows and calls `body(first, last, inner)` on it, on all threads. Of several
/// bad rows the first is reported, whichever thread comes upon one.
void for_each_block(const RowReader& reader, const Blocks& blocks, const Execution& execution,
                    const std::function<void(Index, Index, const Execution&)>& body);

bool is_count(double value);
void require_table_width(Index columns);

}  // namespace mixinfer
