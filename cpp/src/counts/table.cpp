#include "counts/table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "numeric/elementary.hpp"

namespace mixinfer {
namespace {

constexpr Index kRowsPerChunk = 1 << 14;

const auto& small_log_factorials() {
  static const auto small = [] {
    std::array<double, 1024> values{};
    for (std::size_t i = 2; i < values.size(); ++i) {
      values[i] = values[i - 1] + std::log(static_cast<double>(i));
    }
    return values;
  }();
  return small;
}

std::uint64_t hash_of(std::span<const Cell> row) {
  std::uint64_t hash = 0;
  for (const Cell cell : row) {
    std::uint64_t word = (std::uint64_t{cell.column} << 32 | cell.count) * 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 32)) * 0xbf58476d1ce4e5b9;
    hash += word ^ (word >> 29);
  }
  return hash;
}

struct DistinctRow {
  std::uint64_t hash;
  Index first;
};

/// One entry for each distinct row. `firsts` receives, for each row, the first that equals it.
std::vector<DistinctRow> find_distinct(const SparseRows& rows, std::vector<Index>& firsts,
                                       const Execution& execution) {
  std::vector<DistinctRow> distinct;
  std::vector<Index> slots(std::bit_ceil(2 * rows.frequency.size() + 1), -1);
  for (Index i = 0; i < rows.rows(); ++i) {
    if (i % kRowsPerChunk == 0) execution.checkpoint();
    const auto row = rows.row(i);
    const std::uint64_t hash = hash_of(row);
    for (std::size_t slot = hash;; ++slot) {
      Index& held = slots[slot & (slots.size() - 1)];
      if (held < 0) {
        held = static_cast<Index>(distinct.size());
        distinct.push_back({hash, i});
      } else if (distinct[held].hash != hash ||
                 !std::ranges::equal(row, rows.row(distinct[held].first))) {
        continue;
      }
      firsts[i] = distinct[held].first;
      break;
    }
  }
  return distinct;
}

}  // namespace

void merge_equal_sizes(ClusterSizes& sizes) {
  std::ranges::sort(sizes, {}, &SizeClass::trials);
  std::size_t kept = 0;
  for (const SizeClass size : sizes) {
    if (kept > 0 && sizes[kept - 1].trials == size.trials) {
      sizes[kept - 1].clusters += size.clusters;
    } else {
      sizes[kept++] = size;
    }
  }
  sizes.resize(kept);
}

Table::Table(SparseRows counts)
    : SparseRows(std::move(counts)),
      total(rows()),
      log_coefficient(rows()),
      column_totals(Vector::Zero(columns)) {
  const auto log_factorial = [&small = small_log_factorials()](std::uint64_t count) {
    return count < small.size() ? small[count] : simd::log_gamma(static_cast<double>(count) + 1);
  };
  for (Index i = 0; i < rows(); ++i) {
    std::int64_t trials = 0;
    double log_factorials = 0;
    for (const Cell cell : row(i)) {
      trials += cell.count;
      log_factorials += log_factorial(cell.count);
      column_totals[cell.column] += frequency[i] * cell.count;
    }
    total[i] = static_cast<double>(trials);
    log_coefficient[i] = log_factorial(trials) - log_factorials;
    log_coefficient_sum += frequency[i] * log_coefficient[i];
    if (trials == 0 || frequency[i] == 0) continue;
    clusters += frequency[i];
    if (sizes.empty() || sizes.back().trials != trials) sizes.push_back({trials, 0});
    sizes.back().clusters += frequency[i];
  }
  merge_equal_sizes(sizes);
}

SparseRows distinct_rows(const SparseRows& rows, std::vector<Index>& places,
                         const Execution& execution) {
  std::vector<Index> firsts(rows.rows());
  std::vector<DistinctRow> distinct = find_distinct(rows, firsts, execution);
  std::ranges::sort(distinct, [&](const DistinctRow& a, const DistinctRow& b) {
    if (a.hash != b.hash) return a.hash < b.hash;
    return std::ranges::lexicographical_compare(rows.row(a.first), rows.row(b.first));
  });

  SparseRows result{.columns = rows.columns};
  std::size_t cells = 0;
  for (const DistinctRow& entry : distinct) cells += rows.row(entry.first).size();
  result.reserve(distinct.size(), cells);
  places.resize(rows.rows());
  for (const DistinctRow& entry : distinct) {
    if (result.rows() % kRowsPerChunk == 0) execution.checkpoint();
    places[entry.first] = result.rows();
    result.add_row(rows.row(entry.first), 0);
  }
  for (Index i = 0; i < rows.rows(); ++i) {
    places[i] = places[firsts[i]];
    result.frequency[places[i]] += rows.frequency[i];
  }
  return result;
}

}  // namespace mixinfer
