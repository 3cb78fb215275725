#include "counts/distinct_rows.hpp"

#include <algorithm>

#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr Index kRowsPerCheckpoint = 1 << 10;

MIXINFER_INLINE std::uint64_t sum_of_hashes(std::span<const Cell> row) {
  std::uint64_t hash = 0;
  for (const Cell cell : row) {
    std::uint64_t word = (std::uint64_t{cell.column} << 32 | cell.count) * 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 32)) * 0xbf58476d1ce4e5b9;
    hash += word ^ (word >> 29);
  }
  return hash;
}

std::uint64_t hash_of(std::span<const Cell> row) {
  return row.size() < 32 ? sum_of_hashes(row) : vectorized([row] { return sum_of_hashes(row); });
}

struct DistinctRow {
  std::uint64_t hash;
  /// The first row like it.
  Index first;
  Index cells;
};

/// A hash table with open addressing. It grows with the distinct rows, which are often few enough
/// to stay in the cache.
class RowSet {
 public:
  explicit RowSet(const RowReader& reader) : reader_(reader) {}

  const std::vector<DistinctRow>& rows() const { return rows_; }

  /// The entry of `rows()` that equals this row of the reader; a new one if need be.
  Index add(Index row) {
    if (2 * rows_.size() >= slots_.size()) grow();
    const auto cells = reader_.read(row, space_);
    const std::uint64_t hash = hash_of(cells);
    Index& slot = find_slot(hash, [&](const DistinctRow& known) {
      return known.hash == hash && std::ranges::equal(cells, reader_.read(known.first, spare_));
    });
    if (slot == kEmpty) {
      slot = std::ssize(rows_);
      rows_.push_back({hash, row, std::ssize(cells)});
    }
    return slot;
  }

  /// The entries in an order that depends on their cells alone.
  std::vector<std::pair<std::uint64_t, Index>> sorted() {
    std::vector<std::pair<std::uint64_t, Index>> order(rows_.size());
    for (Index d = 0; d < std::ssize(rows_); ++d) order[d] = {rows_[d].hash, d};
    std::ranges::sort(order, [&](const auto& a, const auto& b) {
      if (a.first != b.first) return a.first < b.first;
      return std::ranges::lexicographical_compare(reader_.read(rows_[a.second].first, space_),
                                                  reader_.read(rows_[b.second].first, spare_));
    });
    return order;
  }

 private:
  static constexpr Index kEmpty = -1;

  template <class Matches>
  Index& find_slot(std::uint64_t hash, const Matches& matches) {
    for (std::size_t at = hash;; ++at) {
      Index& slot = slots_[at & (slots_.size() - 1)];
      if (slot == kEmpty || matches(rows_[slot])) return slot;
    }
  }

  void grow() {
    slots_.assign(std::max<std::size_t>(256, 4 * slots_.size()), kEmpty);
    for (Index d = 0; d < std::ssize(rows_); ++d) {
      find_slot(rows_[d].hash, [](const DistinctRow& /*known*/) { return false; }) = d;
    }
  }

  const RowReader& reader_;
  std::vector<DistinctRow> rows_;
  std::vector<Index> slots_;
  std::vector<Cell> space_;
  std::vector<Cell> spare_;
};

}  // namespace

SparseRows distinct_rows(const RowReader& rows, std::vector<Index>& places,
                         const Execution& execution) {
  RowSet set(rows);
  places.resize(rows.frequencies.size());
  for (Index i = 0; i < std::ssize(places); ++i) {
    if (i % kRowsPerCheckpoint == 0) execution.checkpoint();
    places[i] = set.add(i);
  }

  const std::vector<DistinctRow>& distinct = set.rows();
  SparseRows result{.columns = rows.columns, .frequency = std::vector<double>(distinct.size())};
  std::vector<Index> rank(distinct.size());
  for (const auto& [hash, d] : set.sorted()) {
    rank[d] = std::ssize(result.starts) - 1;
    result.starts.push_back(result.starts.back() + distinct[d].cells);
  }
  for (Index i = 0; i < std::ssize(places); ++i) {
    places[i] = rank[places[i]];
    result.frequency[places[i]] += rows.frequencies[i];
  }

  // In the reader's order, since scattered writes overlap each other where scattered reads wait.
  result.reserve(distinct.size(), result.starts.back());
  result.cells.resize(result.starts.back());
  const Loop blocks{.tasks = std::ssize(distinct) / kRowsPerCheckpoint + 1,
                    .seconds = 3e-9 * static_cast<double>(result.cells.size())};
  parallel_for(blocks, execution, [&](Index block, const Execution& /*inner*/) {
    std::vector<Cell> space;
    const Index end = std::min(std::ssize(distinct), (block + 1) * kRowsPerCheckpoint);
    for (Index d = block * kRowsPerCheckpoint; d < end; ++d) {
      std::ranges::copy(rows.read(distinct[d].first, space),
                        result.cells.begin() + result.starts[rank[d]]);
    }
  });
  return result;
}

}  // namespace mixinfer
