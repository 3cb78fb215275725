#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mixinfer/counts/counts.hpp"
#include "numeric/platform.hpp"

namespace mixinfer {

struct Cell {
  std::uint32_t column;
  std::uint32_t count;

  auto operator<=>(const Cell&) const = default;
};

/// Rows of non-zero cells, each row with a frequency.
struct SparseRows {
  Index columns = 0;
  std::vector<Cell> cells = {};
  std::vector<Index> starts = {0};
  std::vector<double> frequency = {};

  Index rows() const { return static_cast<Index>(frequency.size()); }
  std::span<const Cell> row(Index i) const {
    return {cells.data() + starts[i], cells.data() + starts[i + 1]};
  }
  /// Closes a row made of the cells added since the last.
  void end_row(double row_frequency) {
    starts.push_back(static_cast<Index>(cells.size()));
    frequency.push_back(row_frequency);
  }
  void add_row(std::span<const Cell> row, double row_frequency) {
    cells.insert(cells.end(), row.begin(), row.end());
    end_row(row_frequency);
  }
  void reserve(std::size_t row_count, std::size_t cell_count) {
    reserve_large(cells, static_cast<Index>(cell_count));
    starts.reserve(row_count + 1);
    frequency.reserve(row_count);
  }
};

/// Rows of counts, with the sums that every model needs.
struct Table : SparseRows {
  explicit Table(SparseRows counts);

  std::vector<double> total;
  /// The logarithm of each row's multinomial coefficient, and their weighted sum.
  std::vector<double> log_coefficient;
  double log_coefficient_sum = 0;
  Vector column_totals;
  /// These two leave out rows that are all zero or have frequency 0.
  ClusterSizes sizes;
  double clusters = 0;
};

/// Sorts `sizes` and joins the entries that have the same number of trials.
void merge_equal_sizes(ClusterSizes& sizes);

}  // namespace mixinfer
