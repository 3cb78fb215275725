// Rows are grouped and ordered by their hashes alone, and then compared. Should two different rows
// share a hash, the work is done again with another hash function.

#include "counts/distinct_rows.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <optional>

namespace mixinfer {
namespace {

constexpr Index kRowsPerCheckpoint = 1 << 16;
constexpr Index kLookAhead = 16;

MIXINFER_INLINE std::uint64_t sum_of_hashes(std::span<const Cell> row, std::uint64_t salt) {
  std::uint64_t hash = 0;
  for (const Cell cell : row) {
    std::uint64_t word = (std::uint64_t{cell.column} << 32 | cell.count) * 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 32) ^ salt) * 0xbf58476d1ce4e5b9;
    hash += word ^ (word >> 29);
  }
  return hash;
}

std::uint64_t hash_of(std::span<const Cell> row, std::uint64_t salt) {
  if (row.size() < 16) return sum_of_hashes(row, salt);
  return vectorized([row, salt] { return sum_of_hashes(row, salt); });
}

/// The rows that share a hash.
struct Group {
  std::uint64_t hash;
  Index first_row;
};

/// A hash table with open addressing. It grows with the groups, which are often few enough to stay
/// in the cache.
class GroupSet {
 public:
  std::vector<Group> groups() && { return std::move(groups_); }

  /// Of a hash that will be added soon.
  void expect(std::uint64_t hash) const { prefetch(&slots_[hash & (slots_.size() - 1)]); }

  /// The entry of `groups()` with this hash; a new one if need be.
  Index add(std::uint64_t hash, Index row) {
    if (2 * groups_.size() >= slots_.size()) grow();
    Index& slot = find(hash, [&](Index group) { return groups_[group].hash == hash; });
    if (slot == kEmpty) {
      slot = std::ssize(groups_);
      groups_.push_back({hash, row});
    }
    return slot;
  }

 private:
  static constexpr Index kEmpty = -1;

  template <class Matches>
  Index& find(std::uint64_t hash, const Matches& matches) {
    for (std::size_t at = hash;; ++at) {
      Index& slot = slots_[at & (slots_.size() - 1)];
      if (slot == kEmpty || matches(slot)) return slot;
    }
  }

  void grow() {
    slots_ = large_vector(4 * std::ssize(slots_), kEmpty);
    reserve_large(groups_, std::ssize(slots_) / 2);
    for (Index g = 0; g < std::ssize(groups_); ++g) {
      find(groups_[g].hash, [](Index /*group*/) { return false; }) = g;
    }
  }

  std::vector<Group> groups_;
  std::vector<Index> slots_ = std::vector<Index>(128, kEmpty);
};

/// Hashes are spread evenly, so dealing them out by their leading bits leaves little to sort.
void sort_by_hash(std::vector<Group>& groups, const Execution& execution) {
  const int bits = std::max(1, static_cast<int>(std::bit_width(groups.size() / 4)));
  const auto bucket = [bits](Group group) { return group.hash >> (64 - bits); };
  std::vector<Index> ends = large_vector<Index>(Index{1} << bits, 0);
  for (const Group group : groups) ++ends[bucket(group)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Index{0});
  std::vector<Group> dealt = large_vector(std::ssize(groups), Group{});
  for (const Group group : groups) dealt[ends[bucket(group)]++] = group;
  for (Index b = 0, start = 0; b < std::ssize(ends); start = ends[b++]) {
    if (b % kRowsPerCheckpoint == kRowsPerCheckpoint - 1) execution.checkpoint();
    std::ranges::sort(dealt.begin() + start, dealt.begin() + ends[b], {}, &Group::hash);
  }
  groups = std::move(dealt);
}

/// One attempt, with one hash function.
class Merger {
 public:
  Merger(const RowReader& rows, std::uint64_t salt, const Execution& execution)
      : rows_(rows), execution_(execution), hashes_(rows.rows), widths_(rows.rows) {
    prefer_huge_pages(hashes_.data(), rows.rows);
    prefer_huge_pages(widths_.data(), rows.rows);
    for_each_block(rows, {}, execution, [&](Index first, Index last, const Execution& /*inner*/) {
      std::vector<Cell> space;
      for (Index i = first; i < last; ++i) {
        const auto cells = rows.read(i, space);
        hashes_[i] = hash_of(cells, salt);
        widths_[i] = static_cast<std::uint32_t>(cells.size());
      }
    });
    rows_.check = RowReader().check;  // once is enough
  }

  /// Nothing, if two different rows share a hash.
  std::optional<SparseRows> merge(const VectorView& frequencies, IntVector& places) const {
    std::vector<Group> groups = find_groups(places);
    sort_by_hash(groups, execution_);
    const Index count = std::ssize(groups);
    SparseRows merged{.columns = rows_.columns,
                      .starts = large_vector<Index>(count + 1, 0),
                      .frequency = large_vector(count, 0.0)};
    std::vector<Index> place_of = large_vector<Index>(count, 0);
    for (Index place = 0; place < count; ++place) {
      const Index soon = groups[std::min(place + kLookAhead, count - 1)].first_row;
      prefetch(&places[soon]);
      prefetch(&widths_[soon]);
      const Index row = groups[place].first_row;
      place_of[places[row]] = place;
      merged.starts[place + 1] = merged.starts[place] + widths_[row];
    }
    std::vector<bool> is_first(rows_.rows);
    for (Index i = 0, met = 0; i < rows_.rows; ++i) {
      if (places[i] == met) {
        is_first[i] = true;
        ++met;
      }
      places[i] = place_of[places[i]];
      merged.frequency[places[i]] += frequencies[i];
    }
    reserve_large(merged.cells, merged.starts.back());
    merged.cells.resize(merged.starts.back());
    // In the reader's order, since scattered writes overlap each other where scattered reads wait.
    for_each_row(is_first, true, [&](Index i, std::span<const Cell> cells) {
      prefetch(&merged.starts[places[std::min(i + kLookAhead, rows_.rows - 1)]]);
      const Index soon = merged.starts[places[std::min(i + kLookAhead / 2, rows_.rows - 1)]];
      prefetch_start_of(std::span(merged.cells.data() + soon,
                                  std::min<Index>(std::ssize(cells), merged.starts.back() - soon)));
      std::ranges::copy(cells, merged.cells.begin() + merged.starts[places[i]]);
    });
    if (count == rows_.rows) return merged;
    std::atomic<bool> differ = false;
    for_each_row(is_first, false, [&](Index i, std::span<const Cell> cells) {
      if (!std::ranges::equal(cells, merged.row(places[i]))) differ = true;
    });
    if (differ) return std::nullopt;
    return merged;
  }

 private:
  /// In the order in which they first come. `group_of` receives each row's.
  std::vector<Group> find_groups(IntVector& group_of) const {
    GroupSet set;
    for (Index i = 0; i < rows_.rows; ++i) {
      if (i % kRowsPerCheckpoint == kRowsPerCheckpoint - 1) execution_.checkpoint();
      set.expect(hashes_[std::min(i + kLookAhead, rows_.rows - 1)]);
      group_of[i] = set.add(hashes_[i], i);
    }
    return std::move(set).groups();
  }

  template <class Action>
  void for_each_row(const std::vector<bool>& marks, bool wanted, const Action& action) const {
    for_each_block(rows_, {}, execution_, [&](Index first, Index last, const Execution& /*inner*/) {
      std::vector<Cell> space;
      for (Index i = first; i < last; ++i) {
        if (marks[i] == wanted) action(i, rows_.read(i, space));
      }
    });
  }

  RowReader rows_;
  const Execution& execution_;
  Eigen::VectorX<std::uint64_t> hashes_;
  Eigen::VectorX<std::uint32_t> widths_;
};

}  // namespace

SparseRows distinct_rows(const RowReader& rows, const VectorView& frequencies, IntVector& places,
                         const Execution& execution) {
  places.resize(rows.rows);
  prefer_huge_pages(places.data(), rows.rows);
  for (std::uint64_t salt = 0;; salt += 0x94d049bb133111eb) {
    if (auto merged = Merger(rows, salt, execution).merge(frequencies, places)) {
      return std::move(*merged);
    }
  }
}

SparseRows distinct_rows(SparseRows rows, IntVector& places, const Execution& execution) {
  // Rows in any other order give themselves away within the first few.
  std::uint64_t previous = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (i % kRowsPerCheckpoint == kRowsPerCheckpoint - 1) execution.checkpoint();
    const std::uint64_t hash = hash_of(rows.row(i), 0);
    if (i > 0 && hash <= previous) {
      const auto frequencies = Vector::Map(rows.frequency.data(), rows.rows());
      return distinct_rows(RowReader::of(rows), frequencies, places, execution);
    }
    previous = hash;
  }
  places.resize(rows.rows());
  std::iota(places.begin(), places.end(), 0);
  return rows;
}

}  // namespace mixinfer
