#include "counts/resampling.hpp"

#include <algorithm>
#include <cmath>

#include "counts/information/outcomes.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

// Skipping an outcome that was not drawn is about this much quicker than drawing a cluster.
constexpr double kOutcomesPerCluster = 16;
constexpr double kMaxListedCells = 2e6;
constexpr double kMaxDrawnCells = 5e8;
constexpr double kMaxClusters = 1e15;
constexpr std::int64_t kClustersPerCheckpoint = 256;

double most_cells(std::int64_t trials, Index categories) {
  return static_cast<double>(std::clamp<std::int64_t>(trials, 1, categories));
}

/// Adds every way to complete `row` with `left` trials in the columns from `first` on.
void list_outcomes(std::uint32_t first, std::uint32_t left, std::vector<Cell>& row,
                   SparseRows& outcomes) {
  if (left == 0) return outcomes.add_row(row, 1);
  for (std::uint32_t column = first; column < outcomes.columns; ++column) {
    for (std::uint32_t count = column + 1 == outcomes.columns ? left : 1; count <= left; ++count) {
      row.push_back({column, count});
      list_outcomes(column + 1, left - count, row, outcomes);
      row.pop_back();
    }
  }
}

Table all_outcomes(std::int64_t trials, Index categories) {
  SparseRows outcomes{.columns = categories};
  std::vector<Cell> row;
  list_outcomes(0, static_cast<std::uint32_t>(trials), row, outcomes);
  return Table(std::move(outcomes));
}

Vector probabilities_of(const Table& outcomes, const Model& model, const Execution& execution) {
  Matrix log_joint =
      model.kind().likelihood(outcomes)->log_joint(model.layout(), model.parameters(), execution);
  const Vector logs = normalize_log_joint(log_joint) +
                      Vector::Map(outcomes.log_coefficient.data(), outcomes.rows());
  return logs.unaryExpr([](double log) { return std::exp(log); });
}

}  // namespace

Resampler::Resampler(const Model& model, const ClusterSizes& sizes, const Execution& execution)
    : categories_(model.categories()),
      choose_component_(model.weights()),
      draw_cluster_(model.kind().sampler(model)) {
  double listed_cells = 0;
  double drawn_cells = 0;
  for (const SizeClass& size : sizes) {
    require(size.trials >= 0 && static_cast<double>(size.trials) <= kMaxCount,
            "trials must lie between 0 and ", kMaxCount, "; got ", size.trials);
    require(size.clusters >= 0 && size.clusters <= kMaxClusters &&
                size.clusters == std::floor(size.clusters),
            "a simulation needs a whole number of clusters of each size, up to ", kMaxClusters,
            "; got ", size.clusters, " of size ", size.trials);
    Stratum stratum{size.trials, static_cast<std::int64_t>(size.clusters), std::nullopt};
    const double width = most_cells(size.trials, categories_);
    const double most =
        std::min(kOutcomesPerCluster * size.clusters, (kMaxListedCells - listed_cells) / width);
    const double outcomes = outcome_count(size.trials, categories_);
    if (size.trials > 0 && outcomes <= most) {
      Table table = all_outcomes(size.trials, categories_);
      MultinomialSampler frequencies(probabilities_of(table, model, execution));
      stratum.outcomes = Outcomes{std::move(table), std::move(frequencies)};
      listed_cells += outcomes * width;
    } else {
      drawn_cells += size.clusters * width;
    }
    strata_.push_back(std::move(stratum));
  }
  require<LimitExceeded>(drawn_cells <= kMaxDrawnCells, "a simulated sample may have at most ",
                         kMaxDrawnCells, " cells; this one may have ", drawn_cells);
}

SparseRows Resampler::rows(Rng& rng, const Execution& execution) const {
  SparseRows rows{.columns = categories_};
  for (const Stratum& stratum : strata_) {
    if (stratum.outcomes) {
      add_by_outcome(stratum, rng, rows);
    } else {
      add_by_cluster(stratum, rng, rows, execution);
    }
  }
  return rows;
}

void Resampler::add_by_outcome(const Stratum& stratum, Rng& rng, SparseRows& rows) {
  const Table& table = stratum.outcomes->table;
  std::vector<std::int64_t> frequency(table.rows());
  stratum.outcomes->frequencies(stratum.clusters, rng, frequency.data());
  if (rows.rows() == 0) rows.reserve(table.rows(), table.cells.size());
  for (Index i = 0; i < table.rows(); ++i) {
    if (frequency[i] > 0) rows.add_row(table.row(i), static_cast<double>(frequency[i]));
  }
}

void Resampler::add_by_cluster(const Stratum& stratum, Rng& rng, SparseRows& rows,
                               const Execution& execution) const {
  std::vector<std::int64_t> counts(categories_);
  std::vector<Cell> cells(categories_);
  for (std::int64_t cluster = 1; cluster <= stratum.clusters; ++cluster) {
    if (cluster % kClustersPerCheckpoint == 0) execution.checkpoint();
    draw_cluster_(choose_component_(rng), stratum.trials, rng, counts.data());
    std::size_t used = 0;
    for (Index j = 0; j < categories_; ++j) {
      cells[used] = {static_cast<std::uint32_t>(j), static_cast<std::uint32_t>(counts[j])};
      used += counts[j] != 0;
      counts[j] = 0;
    }
    rows.add_row({cells.data(), used}, 1);
  }
}

std::optional<Counts> expected_counts(const Model& model, const ClusterSizes& sizes,
                                      const Execution& execution) {
  double cells = 0;
  for (const SizeClass& size : sizes) {
    cells += most_cells(size.trials, model.categories()) *
             outcome_count(size.trials, model.categories());
  }
  if (cells > kMaxListedCells) return std::nullopt;
  SparseRows rows{.columns = model.categories()};
  for (const SizeClass& size : sizes) {
    if (size.trials <= 0) continue;
    const Table outcomes = all_outcomes(size.trials, model.categories());
    const Vector probabilities = probabilities_of(outcomes, model, execution);
    for (Index i = 0; i < outcomes.rows(); ++i) {
      if (probabilities[i] < kEpsilon / cells) continue;
      rows.add_row(outcomes.row(i), size.clusters * probabilities[i]);
    }
  }
  return Counts(rows, execution);
}

}  // namespace mixinfer
