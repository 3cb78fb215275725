// What the factors of the urn add to each sum; urn_features.hpp names them.
#pragma once

#include "counts/models/rising_sums.hpp"

namespace mixinfer::urn {

/// Counts up to this are summed term by term, and the rest of a larger one by a series.
inline constexpr Index kLevels = 10;
static_assert(kLevels == RisingSums::kLeastStart);
/// Stands in for an infinite alpha; its square is finite.
inline constexpr double kLargestAlpha = 1e120;

struct Three {
  double first = 0;
  double second = 0;
  double third = 0;
};

/// Three numbers for each lane of a tile.
struct Threes {
  MIXINFER_INLINE Three operator[](Index lane) const {
    return {first[lane], second[lane], third[lane]};
  }
  MIXINFER_INLINE void add(Index lane, Three value, double weight = 1) {
    first[lane] += weight * value.first;
    second[lane] += weight * value.second;
    third[lane] += weight * value.third;
  }

  double first[kMaxLanes] = {};
  double second[kMaxLanes] = {};
  double third[kMaxLanes] = {};
};

/// One pair's factors from i = `kFrom` on.
struct Tail {
  static constexpr double kFrom = kLevels;

  double factors;
  double alpha;
  double log_first;
  double sign;
};

struct FirstOrder {
  MIXINFER_INLINE static Three start(double p) { return {simd::log(p), 0, 0}; }

  /// `sign` is -1 for a divisor.
  MIXINFER_INLINE static Three factor(double fresh, double copied, double sign) {
    const double inverse = 1 / (fresh + copied);
    return {sign * simd::log(fresh + copied), fresh * inverse, copied * inverse};
  }

  MIXINFER_INLINE static Three tail(Tail tail) {
    const RisingSums sums(tail.alpha + Tail::kFrom, tail.factors);
    return {tail.sign * (tail.factors * tail.log_first + sums.logs()), tail.alpha * sums.inverses(),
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

  MIXINFER_INLINE static Three tail(Tail tail) {
    const RisingSums sums(tail.alpha + Tail::kFrom, tail.factors);
    const double mixed = Tail::kFrom * sums.squared_inverses() + sums.ratios_times_inverses();
    return {tail.alpha * tail.alpha * sums.squared_inverses(), tail.alpha * mixed,
            Tail::kFrom * (mixed + sums.ratios_times_inverses()) + sums.squared_ratios()};
  }
};

MIXINFER_INLINE Three operator+(Three a, Three b) {
  return {a.first + b.first, a.second + b.second, a.third + b.third};
}

// A visitor of a tile takes the terms of each small count. For a large one it takes `head`, the
// terms of the last small count, and finds the rest.

template <bool Whole>
struct FirstOrderWriter : FirstOrder {
  MIXINFER_INLINE void take_small(Index /*lane*/, Index at, Three terms) const {
    logs[at] = terms.first;
    if constexpr (Whole) write_draws(at, terms);
  }
  MIXINFER_INLINE void take_large(Index /*lane*/, Index at, Three head, Tail rest) const {
    const Three terms = head + tail(rest);
    logs[at] = terms.first;
    write_draws(at, terms);
  }
  MIXINFER_INLINE void write_draws(Index at, Three terms) const {
    fresh[at] = terms.second;
    copied[at] = terms.third;
  }

  double* logs;
  double* fresh;
  double* copied;
};

struct FirstOrderSums : FirstOrder {
  MIXINFER_INLINE static Three start(double /*p*/) { return {}; }
  MIXINFER_INLINE static Three factor(double fresh, double copied, double sign) {
    const Three terms = FirstOrder::factor(fresh, copied, sign);
    return {0, terms.second, terms.third};
  }
  MIXINFER_INLINE void take_small(Index lane, Index at, Three terms) {
    sums.add(lane, {1, terms.second, terms.third}, weights[at]);
  }
  MIXINFER_INLINE void take_large(Index lane, Index at, Three /*head*/, Tail /*rest*/) {
    take_small(lane, at, {1, large_fresh[at], large_copied[at]});
  }

  const double* weights;
  const double* large_fresh;
  const double* large_copied;
  Threes sums = {};
};

struct SecondOrderSums : SecondOrder {
  MIXINFER_INLINE void take_small(Index lane, Index at, Three terms) {
    sums.add(lane, terms, weights[at]);
  }
  MIXINFER_INLINE void take_large(Index lane, Index at, Three head, Tail rest) {
    take_small(lane, at, head + tail(rest));
  }

  const double* weights;
  Threes sums = {};
};

}  // namespace mixinfer::urn
