// The inner loops of `MixturePass`, each over one panel of rows. `joint` has a line of kPanelRows
// for each component: log joint probabilities after an E-step, then weighted memberships.
#pragma once

#include <algorithm>

#include "counts/table.hpp"
#include "numeric/elementary.hpp"

namespace mixinfer::kernels {

// Not a power of 2, which would map every column to the same sets of the cache.
inline constexpr Index kPanelRows = 480;

/// Rows stored column by column, each column padded with zeros to `width`.
struct DensePanel {
  const float* values;
  Index width;
  Index columns;
};

/// Calls `tile(first, count)` on runs of components short enough to keep their sums in registers.
template <class Tile>
MIXINFER_INLINE void for_component_runs(Index components, const Tile& tile) {
  constexpr Index kLongest = 5;
  for (Index first = 0; first < components;) {
    const Index left = components - first;
    const Index count = left <= kLongest ? left : std::min(kLongest, (left + 1) / 2);
    if (count == 1) tile(first, std::integral_constant<int, 1>{});
    if (count == 2) tile(first, std::integral_constant<int, 2>{});
    if (count == 3) tile(first, std::integral_constant<int, 3>{});
    if (count == 4) tile(first, std::integral_constant<int, 4>{});
    if (count == 5) tile(first, std::integral_constant<int, 5>{});
    first += count;
  }
}

/// With 32 registers a tile is four vectors wide; with 16, two.
template <int Lanes>
inline constexpr int kTileWidth = Lanes == 8 ? 4 : 2;

template <int Lanes, int Run, int Packs>
MIXINFER_INLINE void joint_tile(DensePanel panel, Index row, const double* coefficients,
                                const double* offsets, double* joint) {
  Pack<Lanes> sums[Run][Packs];
  for (Index j = 0; j < panel.columns; ++j) {
    Pack<Lanes> x[Packs];
    MIXINFER_UNROLL
    for (Index p = 0; p < Packs; ++p) x[p].load(panel.values + j * panel.width + row + p * Lanes);
    MIXINFER_UNROLL
    for (Index l = 0; l < Run; ++l) {
      const double coefficient = coefficients[l * panel.columns + j];
      MIXINFER_UNROLL
      for (Index p = 0; p < Packs; ++p) sums[l][p].lanes += coefficient * x[p].lanes;
    }
  }
  MIXINFER_UNROLL
  for (Index l = 0; l < Run; ++l) {
    MIXINFER_UNROLL
    for (Index p = 0; p < Packs; ++p) {
      sums[l][p].lanes += offsets[l];
      sums[l][p].store(joint + l * kPanelRows + row + p * Lanes);
    }
  }
}

/// `coefficients` has a row for each component.
template <int Lanes>
MIXINFER_INLINE void dense_joint(DensePanel panel, Index components, const double* coefficients,
                                 const double* offsets, double* joint) {
  for_component_runs(components, [&](Index l, auto run) {
    constexpr int kRun = decltype(run)::value;
    constexpr Index kStep = Index{kTileWidth<Lanes>} * Lanes;
    const double* own = coefficients + l * panel.columns;
    double* out = joint + l * kPanelRows;
    Index row = 0;
    for (; row + kStep <= panel.width; row += kStep) {
      joint_tile<Lanes, kRun, kTileWidth<Lanes>>(panel, row, own, offsets + l, out);
    }
    for (; row < panel.width; row += Lanes) {
      joint_tile<Lanes, kRun, 1>(panel, row, own, offsets + l, out);
    }
  });
}

template <int Lanes, int Run, int Columns>
MIXINFER_INLINE void sums_tile(DensePanel panel, Index column, const double* joint, double* out) {
  Pack<Lanes> sums[Run][Columns];
  for (Index row = 0; row < panel.width; row += Lanes) {
    Pack<Lanes> x[Columns];
    MIXINFER_UNROLL
    for (Index j = 0; j < Columns; ++j) x[j].load(panel.values + (column + j) * panel.width + row);
    MIXINFER_UNROLL
    for (Index l = 0; l < Run; ++l) {
      Pack<Lanes> share;
      share.load(joint + l * kPanelRows + row);
      MIXINFER_UNROLL
      for (Index j = 0; j < Columns; ++j) sums[l][j].lanes += share.lanes * x[j].lanes;
    }
  }
  MIXINFER_UNROLL
  for (Index l = 0; l < Run; ++l) {
    MIXINFER_UNROLL
    for (Index j = 0; j < Columns; ++j) out[l * panel.columns + column + j] += sums[l][j].sum();
  }
}

/// Adds to `sums`, which has a row for each component.
template <int Lanes>
MIXINFER_INLINE void dense_sums(DensePanel panel, Index components, const double* joint,
                                double* sums) {
  for_component_runs(components, [&](Index l, auto run) {
    constexpr int kRun = decltype(run)::value;
    constexpr int kStep = kTileWidth<Lanes>;
    const double* own = joint + l * kPanelRows;
    double* out = sums + l * panel.columns;
    Index j = 0;
    for (; j + kStep <= panel.columns; j += kStep)
      sums_tile<Lanes, kRun, kStep>(panel, j, own, out);
    for (; j < panel.columns; ++j) sums_tile<Lanes, kRun, 1>(panel, j, own, out);
  });
}

/// For sparse rows a vector runs across components: coefficients and sums have a line of `stride`
/// for each column.
struct SparsePanel {
  const SparseRows& rows;
  Index first;
  Index count;
  Index stride;
};

template <int Lanes>
MIXINFER_INLINE void sparse_joint(SparsePanel panel, Index components, const double* coefficients,
                                  const double* offsets, double* joint) {
  constexpr Index kChains = 4;
  for (Index i = 0; i < panel.count; ++i) {
    const std::span<const Cell> cells = panel.rows.row(panel.first + i);
    for (Index l = 0; l < components; l += Lanes) {
      Pack<Lanes> sums[kChains];
      const auto add = [&](Pack<Lanes>& sum, Cell cell) {
        Pack<Lanes> coefficient;
        coefficient.load(coefficients + cell.column * panel.stride + l);
        sum.lanes += static_cast<double>(cell.count) * coefficient.lanes;
      };
      Index at = 0;
      for (; at + kChains <= std::ssize(cells); at += kChains) {
        MIXINFER_UNROLL
        for (Index chain = 0; chain < kChains; ++chain) add(sums[chain], cells[at + chain]);
      }
      for (; at < std::ssize(cells); ++at) add(sums[0], cells[at]);
      sums[0].lanes += sums[1].lanes + sums[2].lanes + sums[3].lanes;
      double line[Lanes];
      sums[0].store(line);
      for (Index lane = 0; lane < std::min<Index>(Lanes, components - l); ++lane) {
        joint[(l + lane) * kPanelRows + i] = line[lane] + offsets[l + lane];
      }
    }
  }
}

template <int Lanes>
MIXINFER_INLINE void sparse_sums(SparsePanel panel, Index components, const double* joint,
                                 double* sums) {
  for (Index i = 0; i < panel.count; ++i) {
    for (Index l = 0; l < components; l += Lanes) {
      double line[Lanes] = {};
      for (Index lane = 0; lane < std::min<Index>(Lanes, components - l); ++lane) {
        line[lane] = joint[(l + lane) * kPanelRows + i];
      }
      Pack<Lanes> share;
      share.load(line);
      for (const Cell cell : panel.rows.row(panel.first + i)) {
        double* target = sums + cell.column * panel.stride + l;
        Pack<Lanes> sum;
        sum.load(target);
        sum.lanes += static_cast<double>(cell.count) * share.lanes;
        sum.store(target);
      }
    }
  }
}

/// Turns log joint probabilities into memberships times frequency, adds these to `mass`, and
/// returns the log-likelihood. `frequency` is 0 past the last row, up to `width`.
template <int Lanes>
MIXINFER_INLINE double weigh_memberships(const double* frequency, Index width, Index components,
                                         double* joint, double* mass) {
  // Lower than any term that matters, and high enough to keep slow subnormal numbers away.
  constexpr double kLeastExponent = -600;
  alignas(64) double top[kPanelRows];
  alignas(64) double scale[kPanelRows];
  // Whole vectors at a time, so that no loop has a remainder.
  const auto for_each_row = [width](const auto& action) {
    for (Index first = 0; first < width; first += Lanes) {
      MIXINFER_SIMD
      for (Index lane = 0; lane < Lanes; ++lane) action(first + lane);
    }
  };
  for_each_row([&](Index i) {
    top[i] = joint[i];
    scale[i] = 0;
  });
  for (Index l = 1; l < components; ++l) {
    const double* line = joint + l * kPanelRows;
    for_each_row([&](Index i) { top[i] = line[i] > top[i] ? line[i] : top[i]; });
  }
  for (Index l = 0; l < components; ++l) {
    double* line = joint + l * kPanelRows;
    for_each_row([&](Index i) {
      const double exponent = line[i] - top[i];
      scale[i] += line[i] = simd::exp_of_negative(exponent, kLeastExponent);
    });
  }
  for_each_row([&](Index i) {
    top[i] = frequency[i] * (top[i] + simd::log(scale[i]));
    scale[i] = frequency[i] / scale[i];
  });
  Pack<Lanes> loglik;
  for (Index first = 0; first < width; first += Lanes) {
    Pack<Lanes> terms;
    terms.load(top + first);
    loglik.lanes += terms.lanes;
  }
  for (Index l = 0; l < components; ++l) {
    Pack<Lanes> total;
    for (Index first = 0; first < width; first += Lanes) {
      Pack<Lanes> share;
      Pack<Lanes> factor;
      share.load(joint + l * kPanelRows + first);
      factor.load(scale + first);
      share.lanes *= factor.lanes;
      share.store(joint + l * kPanelRows + first);
      total.lanes += share.lanes;
    }
    mass[l] += total.sum();
  }
  return loglik.sum();
}

/// The same for `count` rows, whose lines of `joint` are padded with finite numbers.
inline double weigh_panel(const double* frequencies, Index count, Index components, double* joint,
                          double* mass) {
  alignas(64) double frequency[kPanelRows];
  std::fill_n(frequency + padded(count) - kMaxLanes, kMaxLanes, 0.0);
  std::copy_n(frequencies, count, frequency);
  return vectorized([&](auto lanes) {
    return weigh_memberships<decltype(lanes)::value>(frequency, padded(count), components, joint,
                                                     mass);
  });
}

}  // namespace mixinfer::kernels
