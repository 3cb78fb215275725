#include "counts/models/urn_features.hpp"

#include <algorithm>
#include <unordered_map>

#include "counts/models/rising_sums.hpp"

namespace mixinfer {
namespace {

/// Groups whose levels are filled together, so that they stay in the cache.
constexpr Index kTile = 256;
/// Stands in for an infinite alpha; its square is finite.
constexpr double kLargestAlpha = 1e120;

struct Three {
  double first = 0;
  double second = 0;
  double third = 0;
};

/// One group's factors from i = `RisingSums::kLeastStart` on.
struct Tail {
  static constexpr double kFrom = RisingSums::kLeastStart;

  MIXINFER_INLINE Tail(double a, double step)
      : alpha(a < step * kLargestAlpha ? a / step : kLargestAlpha),
        log_first(simd::log(a + kFrom * step)) {}

  double alpha;
  double log_first;
};

struct FirstOrder {
  MIXINFER_INLINE static Three start(double p) { return {simd::log(p), 0, 0}; }

  /// `sign` is -1 for a divisor.
  MIXINFER_INLINE static Three factor(double fresh, double copied, double sign) {
    const double inverse = 1 / (fresh + copied);
    return {sign * simd::log(fresh + copied), fresh * inverse, copied * inverse};
  }

  MIXINFER_INLINE static Three tail(Tail tail, double n, double sign) {
    const RisingSums sums(tail.alpha + Tail::kFrom, n);
    return {sign * (n * tail.log_first + sums.logs()), tail.alpha * sums.inverses(),
            Tail::kFrom * sums.inverses() + sums.ratios()};
  }
};

struct SecondOrder {
  MIXINFER_INLINE static Three start(double /*p*/) { return {}; }

  MIXINFER_INLINE static Three factor(double fresh, double copied, double /*sign*/) {
    const double inverse = 1 / (fresh + copied);
    const double v = fresh * inverse;
    const double not_v = copied * inverse;
    return {v * v, v * not_v, not_v * not_v};
  }

  MIXINFER_INLINE static Three tail(Tail tail, double n, double /*sign*/) {
    const RisingSums sums(tail.alpha + Tail::kFrom, n);
    const double mixed = Tail::kFrom * sums.squared_inverses() + sums.ratios_times_inverses();
    return {tail.alpha * tail.alpha * sums.squared_inverses(), tail.alpha * mixed,
            Tail::kFrom * (mixed + sums.ratios_times_inverses()) + sums.squared_ratios()};
  }
};

template <int Lanes>
struct WeightedSums {
  MIXINFER_INLINE void add(const double* weights, Triple<const double> values, Index at) {
    Pack<Lanes> weight;
    Pack<Lanes> value;
    weight.load(weights + at);
    MIXINFER_UNROLL
    for (int v = 0; v < 3; ++v) {
      value.load(values[v] + at);
      packs[v].lanes += weight.lanes * value.lanes;
    }
  }

  std::array<Pack<Lanes>, 3> packs;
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
  static_assert(kLevels == RisingSums::kLeastStart);
  std::vector<std::int64_t> highest(categories_ + 1);
  std::vector<std::unordered_map<std::int64_t, Index>> places_in_run(categories_ + 1);
  for (Index i = 0; i < table.rows(); ++i) {
    for_each_pair(table, i, [&](Index group, std::int64_t count) {
      highest[group] = std::max(highest[group], count);
      auto& places = places_in_run[group];
      if (count > kLevels) places.try_emplace(count, std::ssize(places));
    });
  }

  std::vector<Index> rank(categories_ + 1);
  for (Index count = kLevels + 1; count > 0; --count) {
    for (Index group = 0; group <= categories_; ++group) {
      if (std::min<Index>(highest[group], kLevels + 1) != count) continue;
      rank[group] = std::ssize(ranked_);
      ranked_.push_back(group);
    }
    if (count <= kLevels) level_starts_[count] = padded(std::ssize(ranked_));
  }
  for (Index x = 1; x <= kLevels; ++x) level_starts_[x] += level_starts_[x - 1];

  run_starts_ = {level_starts_.back()};
  for (const Index group : ranked_) {
    if (places_in_run[group].empty()) break;
    const Index start = std::ssize(excess_);
    excess_.resize(start + padded(std::ssize(places_in_run[group])), 1);
    for (const auto& [count, place] : places_in_run[group]) {
      excess_[start + place] = static_cast<double>(count - kLevels);
    }
    run_starts_.push_back(run_starts_.front() + std::ssize(excess_));
  }

  rows_.columns = run_starts_.back() + 1;
  ones_.assign(size(), 1);
  rows_.reserve(table.rows(), table.cells.size() + 2 * table.rows());
  const auto add = [&](Index feature, std::size_t count) {
    rows_.cells.push_back({static_cast<std::uint32_t>(feature), static_cast<std::uint32_t>(count)});
  };
  for (Index i = 0; i < table.rows(); ++i) {
    for_each_pair(table, i, [&](Index group, std::int64_t count) {
      add(count <= kLevels ? level_starts_[count - 1] + rank[group]
                           : run_starts_[rank[group]] + places_in_run[group][count],
          1);
    });
    if (table.row(i).size() > 1) add(spread(), table.row(i).size() - 1);
    rows_.end_row(table.frequency[i]);
  }
}

template <class Terms>
void UrnFeatures::accumulate(const double* probs, Dispersion dispersion, Triple<double> out) const {
  double* first = out[0];
  double* second = out[1];
  double* third = out[2];
  const double step = dispersion.squared;
  const double rest = dispersion.rest;
  const auto set = [=](Index at, Three value) {
    first[at] = value.first;
    second[at] = value.second;
    third[at] = value.third;
  };
  const auto plus = [=](Index at, Three value) {
    return Three{first[at] + value.first, second[at] + value.second, third[at] + value.third};
  };
  vectorized([&] {
    std::array<double, kTile> p;     // NOLINT(*-member-init)
    std::array<double, kTile> sign;  // NOLINT(*-member-init)
    for (Index tile = 0; tile < level_starts_[1]; tile += kTile) {
      const Index width = std::min(kTile, level_starts_[1] - tile);
      for (Index r = 0; r < width; ++r) {
        const Index group = tile + r < std::ssize(ranked_) ? ranked_[tile + r] : categories_;
        p[r] = group < categories_ ? probs[group] : 1;
        sign[r] = group < categories_ ? 1 : -1;
      }
      MIXINFER_SIMD
      for (Index r = 0; r < width; ++r) set(tile + r, Terms::start(p[r]));

      for (Index i = 1; i < kLevels; ++i) {
        const Index from = level_starts_[i - 1] + tile;
        const Index to = level_starts_[i] + tile;
        const Index groups = std::min(kTile, level_starts_[i + 1] - to);
        const double copied = static_cast<double>(i) * step;
        MIXINFER_SIMD
        for (Index r = 0; r < groups; ++r) {
          set(to + r, plus(from + r, Terms::factor(rest * p[r], copied, sign[r])));
        }
      }

      for (Index r = 0; r < std::min(width, std::ssize(run_starts_) - 1 - tile); ++r) {
        const Tail tail(rest * p[r], step);
        const Three head = plus(level_starts_[kLevels - 1] + tile + r, {});
        const Index to = run_starts_[tile + r];
        const Index pairs = run_starts_[tile + r + 1] - to;
        const double* excess = &excess_[to - run_starts_.front()];
        const double run_sign = sign[r];
        MIXINFER_SIMD
        for (Index i = 0; i < pairs; ++i) {
          const Three more = Terms::tail(tail, excess[i], run_sign);
          set(to + i,
              {head.first + more.first, head.second + more.second, head.third + more.third});
        }
      }
    }
  });
}

// The first factor of each pair is (1 - rho^2) p. That of the total cancels one 1 - rho^2, and
// `spread` counts the others.
void UrnFeatures::first_order(const double* probs, Dispersion dispersion,
                              Triple<double> out) const {
  accumulate<FirstOrder>(probs, dispersion, out);
  out[0][spread()] = std::log(dispersion.rest);
}

void UrnFeatures::second_order(const double* probs, Dispersion dispersion,
                               Triple<double> out) const {
  accumulate<SecondOrder>(probs, dispersion, out);
}

void UrnFeatures::sum_by_group(const double* weights, Triple<const double> values,
                               Triple<double> out) const {
  for (double* sums : out) std::fill_n(sums, categories_ + 1, 0.0);
  vectorized([&](auto lanes) {
    using Sums = WeightedSums<decltype(lanes)::value>;
    // Across the levels, each lane is a group; along a run, all are the same group.
    for (Index first = 0; first < std::ssize(ranked_); first += lanes) {
      Sums sums;
      for (Index i = 0; i < kLevels && level_starts_[i] + first < level_starts_[i + 1]; ++i) {
        sums.add(weights, values, level_starts_[i] + first);
      }
      for (Index r = first; r < std::min(first + lanes, std::ssize(ranked_)); ++r) {
        for (int v = 0; v < 3; ++v) out[v][ranked_[r]] = sums.packs[v].lanes[r - first];
      }
    }
    for (Index r = 0; r + 1 < std::ssize(run_starts_); ++r) {
      Sums sums;
      for (Index at = run_starts_[r]; at < run_starts_[r + 1]; at += lanes) {
        sums.add(weights, values, at);
      }
      for (int v = 0; v < 3; ++v) out[v][ranked_[r]] += sums.packs[v].sum();
    }
  });
}

}  // namespace mixinfer
