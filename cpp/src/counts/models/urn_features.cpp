#include "counts/models/urn_features.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "counts/models/urn_terms.hpp"

namespace mixinfer {
namespace {

using urn::kLevels;

/// Numbers the distinct large counts of each group as they appear. A table can have millions, so
/// they are hashed into one flat array.
class LargeCounts {
 public:
  explicit LargeCounts(const Table& table)
      : by_group(table.columns + 1), rows_(table.rows()), slots_(64) {}

  /// Of a row whose counts will be placed soon.
  void expect(std::span<const Cell> row) const {
    constexpr Index kCountsInCache = 10'000;
    if (hashed_ < kCountsInCache) return;
    for (const Cell cell : row) {
      if (cell.count > kLevels) prefetch(&slots_[home_of(cell.column, cell.count)]);
    }
  }

  Index place(Index group, std::int64_t count) {
    // A category's count varies by about its root at least, so one this large seldom recurs.
    if (16 * count > rows_ * rows_ && group + 1 < std::ssize(by_group)) return append(group, count);
    Slot& slot = find(static_cast<std::uint32_t>(group), count);
    if (slot.count == count) return slot.place;
    const std::uint32_t place = append(group, count);
    slot = {count, static_cast<std::uint32_t>(group), place};
    if (++hashed_ > std::ssize(slots_) / 2) {
      for (const Slot old : std::exchange(slots_, large_vector(4 * std::ssize(slots_), Slot{}))) {
        if (old.count > 0) find(old.group, old.count) = old;
      }
    }
    return place;
  }

  std::vector<std::vector<std::int64_t>> by_group;
  Index size = 0;

 private:
  struct Slot {
    std::int64_t count = 0;
    std::uint32_t group = 0;
    std::uint32_t place = 0;
  };

  std::uint32_t append(Index group, std::int64_t count) {
    by_group[group].push_back(count);
    ++size;
    return static_cast<std::uint32_t>(by_group[group].size() - 1);
  }

  std::uint64_t home_of(std::uint32_t group, std::int64_t count) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const std::uint64_t mask = slots_.size() - 1;
    return ((group * kGoldenRatio >> 16) + count) * kGoldenRatio >> std::countl_zero(mask);
  }

  Slot& find(std::uint32_t group, std::int64_t count) {
    const std::uint64_t mask = slots_.size() - 1;
    std::uint64_t at = home_of(group, count);
    while (slots_[at].count > 0 && (slots_[at].count != count || slots_[at].group != group)) {
      at = (at + 1) & mask;
    }
    return slots_[at];
  }

  Index rows_;
  Index hashed_ = 0;
  std::vector<Slot> slots_;
};

/// Calls `visit(group, count)` for each cell of a row that is not empty, and then for its total.
template <class Visit>
void for_each_pair(const Table& table, Index row, const Visit& visit) {
  if (table.total[row] == 0) return;
  for (const Cell cell : table.row(row)) visit(cell.column, cell.count);
  visit(table.columns, static_cast<std::int64_t>(table.total[row]));
}

}  // namespace

UrnFeatures::UrnFeatures(const Table& table) : categories_(table.columns) {
  // At first, a cell of a row holds its group and its depth there: the small counts, then the
  // large.
  LargeCounts large(table);
  std::vector<Index> depths(categories_ + 1);
  rows_.reserve(table.rows(), table.cells.size() + 2 * table.rows());
  const auto add = [&](Index column, Index count) {
    rows_.cells.push_back({static_cast<std::uint32_t>(column), static_cast<std::uint32_t>(count)});
  };
  for (Index i = 0; i < table.rows(); ++i) {
    large.expect(table.row(i));
    for_each_pair(table, i, [&](Index group, std::int64_t count) {
      const Index level = count <= kLevels ? count - 1 : kLevels + large.place(group, count);
      depths[group] = std::max(depths[group], level + 1);
      add(group, level);
    });
    if (table.row(i).size() > 1) add(categories_ + 1, std::ssize(table.row(i)) - 1);
    rows_.end_row(table.frequency[i]);
  }

  // Lanes of like depth share a tile. Each repeats the small counts, so it should not be too short.
  struct Lane {
    Index group;
    Index part;
    Index depth;
  };
  const Index per_lane = std::clamp<Index>(large.size / 6 + 1, 4, 128);
  std::vector<Lane> lanes;
  std::vector<Index> first_lanes;
  for (Index group = 0; group <= categories_; ++group) {
    first_lanes.push_back(std::ssize(lanes));
    for (Index part = 0, left = depths[group]; left > (part > 0 ? kLevels : 0); left -= per_lane) {
      lanes.push_back({group, part++, std::min(left, kLevels + per_lane)});
    }
  }
  std::ranges::stable_sort(lanes, std::greater{}, &Lane::depth);
  std::vector<Index> starts(lanes.size());
  Index features = 0;
  for (Index i = 0; i < std::ssize(lanes); ++i) {
    const auto [group, part, depth] = lanes[i];
    if (i % kMaxLanes == 0) {
      tiles_.push_back({{}, features, depth});
      tiles_.back().groups.fill(categories_);
      features += depth * kMaxLanes;
      if (depth > kLevels) excess_.resize(features, 1);
    }
    tiles_.back().groups[i % kMaxLanes] = group;
    const Index start = starts[first_lanes[group] + part] =
        tiles_.back().first_feature + i % kMaxLanes;
    for (Index level = kLevels; level < depth; ++level) {
      const std::int64_t count = large.by_group[group][part * per_lane + level - kLevels];
      excess_[start + level * kMaxLanes] = static_cast<double>(count - kLevels);
    }
  }

  rows_.columns = features + 1;
  for (Cell& cell : rows_.cells) {
    if (cell.column > categories_) {
      cell.column = static_cast<std::uint32_t>(spread());
      continue;
    }
    const Index part = cell.count < kLevels + per_lane ? 0 : (cell.count - kLevels) / per_lane;
    const Index start = starts[first_lanes[cell.column] + part];
    cell = {static_cast<std::uint32_t>(start + (cell.count - part * per_lane) * kMaxLanes), 1};
  }
}

template <class Visitor>
MIXINFER_INLINE void UrnFeatures::visit_tile(const Tile& tile, const double* probs,
                                             Dispersion dispersion, Visitor& visitor) const {
  const double step = dispersion.squared;
  double fresh[kMaxLanes];
  double signs[kMaxLanes];
  for (Index r = 0; r < kMaxLanes; ++r) {
    fresh[r] = tile.groups[r] < categories_ ? probs[tile.groups[r]] : 1;
    signs[r] = tile.groups[r] < categories_ ? 1 : -1;
  }
  urn::Threes head;
  Index at = tile.first_feature;
  MIXINFER_SIMD
  for (Index r = 0; r < kMaxLanes; ++r) {
    head.add(r, Visitor::start(fresh[r]));
    fresh[r] *= dispersion.rest;
    visitor.take_small(r, at + r, head[r]);
  }
  for (Index i = 1; i < std::min(kLevels, tile.depth); ++i) {
    at += kMaxLanes;
    const double copied = static_cast<double>(i) * step;
    MIXINFER_SIMD
    for (Index r = 0; r < kMaxLanes; ++r) {
      head.add(r, Visitor::factor(fresh[r], copied, signs[r]));
      visitor.take_small(r, at + r, head[r]);
    }
  }
  if (tile.depth <= kLevels) return;
  const double* excess = excess_.data();
  double alphas[kMaxLanes];
  double logs[kMaxLanes];
  MIXINFER_SIMD
  for (Index r = 0; r < kMaxLanes; ++r) {
    alphas[r] = fresh[r] < step * urn::kLargestAlpha ? fresh[r] / step : urn::kLargestAlpha;
    logs[r] = simd::log(fresh[r] + urn::Tail::kFrom * step);
  }
  for (Index i = kLevels; i < tile.depth; ++i) {
    at += kMaxLanes;
    MIXINFER_SIMD
    for (Index r = 0; r < kMaxLanes; ++r) {
      visitor.take_large(r, at + r, head[r], {excess[at + r], alphas[r], logs[r], signs[r]});
    }
  }
}

// The first factor of each pair is (1 - rho^2) p. That of the total cancels one 1 - rho^2, and
// `spread` counts the others.
template <bool Whole>
void UrnFeatures::fill_first_order(const double* probs, Dispersion dispersion,
                                   Triple<double> out) const {
  vectorized([&] {
    urn::FirstOrderWriter<Whole> writer{{}, out[0], out[1], out[2]};
    for (const Tile& tile : tiles_) visit_tile(tile, probs, dispersion, writer);
  });
  out[0][spread()] = std::log(dispersion.rest);
}

template <class Sums>
void UrnFeatures::sum_by_group(const double* probs, Dispersion dispersion, const Sums& empty,
                               Triple<double> out) const {
  for (double* sums : out) std::fill_n(sums, categories_ + 1, 0.0);
  vectorized([&] {
    for (const Tile& tile : tiles_) {
      Sums visitor = empty;
      visit_tile(tile, probs, dispersion, visitor);
      const urn::Threes& sums = visitor.sums;
      for (Index r = 0; r < kMaxLanes; ++r) {
        out[0][tile.groups[r]] += sums.first[r];
        out[1][tile.groups[r]] += sums.second[r];
        out[2][tile.groups[r]] += sums.third[r];
      }
    }
  });
}

void UrnFeatures::first_order(const double* probs, Dispersion dispersion,
                              Triple<double> out) const {
  fill_first_order<true>(probs, dispersion, out);
}

void UrnFeatures::log_terms(const double* probs, Dispersion dispersion, Triple<double> out) const {
  fill_first_order<false>(probs, dispersion, out);
}

void UrnFeatures::first_order_sums(const double* probs, Dispersion dispersion,
                                   const double* weights, const double* fresh, const double* copied,
                                   Triple<double> out) const {
  sum_by_group(probs, dispersion, urn::FirstOrderSums{{}, weights, fresh, copied}, out);
}

void UrnFeatures::second_order_sums(const double* probs, Dispersion dispersion,
                                    const double* weights, Triple<double> out) const {
  sum_by_group(probs, dispersion, urn::SecondOrderSums{{}, weights}, out);
}

}  // namespace mixinfer
