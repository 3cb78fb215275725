#include "counts/table.hpp"

#include <algorithm>

#include "numeric/log_factorials.hpp"

namespace mixinfer {
namespace {

double sum_of_log_factorials(std::span<const Cell> row, std::vector<double>& space) {
  space.resize(row.size());
  std::ranges::transform(row, space.begin(), [](Cell cell) { return cell.count + 1.0; });
  return vectorized([values = space.data(), size = std::ssize(row)] {
    double sum = 0;
    MIXINFER_SIMD_SUM(sum)
    for (Index at = 0; at < size; ++at) sum += simd::log_gamma(values[at]);
    return sum;
  });
}

}  // namespace

void merge_equal_sizes(ClusterSizes& sizes) {
  // Many clusters share few sizes, which a tally orders sooner than a sort.
  const auto is_small = [&](SizeClass size) {
    return size.trials >= 0 && size.trials < std::ssize(sizes) && size.clusters > 0;
  };
  if (std::ranges::all_of(sizes, is_small)) {
    std::vector<double> tally(sizes.size());
    for (const SizeClass size : sizes) tally[size.trials] += size.clusters;
    sizes.clear();
    for (std::int64_t trials = 0; trials < std::ssize(tally); ++trials) {
      if (tally[trials] > 0) sizes.push_back({trials, tally[trials]});
    }
    sizes.shrink_to_fit();
    return;
  }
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
      total(large_vector(rows(), 0.0)),
      log_coefficient(large_vector(rows(), 0.0)),
      column_totals(Vector::Zero(columns)) {
  const double* small = log_factorials();
  std::vector<double> space;
  for (Index i = 0; i < rows(); ++i) {
    std::int64_t trials = 0;
    std::uint32_t largest = 0;
    double log_divisor = 0;
    const double times = frequency[i];
    for (const Cell cell : row(i)) {
      trials += cell.count;
      largest = std::max(largest, cell.count);
      log_divisor += small[cell.count % kTabulated];
      column_totals[cell.column] += times * cell.count;
    }
    total[i] = static_cast<double>(trials);
    if (largest >= kTabulated) log_divisor = sum_of_log_factorials(row(i), space);
    log_coefficient[i] = row(i).size() > 1 ? log_factorial(small, trials) - log_divisor : 0;
    log_coefficient_sum += frequency[i] * log_coefficient[i];
    if (trials == 0 || frequency[i] == 0) continue;
    clusters += frequency[i];
    if (sizes.empty() || sizes.back().trials != trials) sizes.push_back({trials, 0});
    sizes.back().clusters += frequency[i];
  }
  merge_equal_sizes(sizes);
}

}  // namespace mixinfer
