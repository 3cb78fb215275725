#include "counts/resampling.hpp"

#include <algorithm>
#include <cmath>

#include "counts/information/outcomes.hpp"
#include "counts/outcome_list.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

// Skipping an outcome that was not drawn is about this much quicker than drawing a cluster.
constexpr double kOutcomesPerCluster = 16;
constexpr double kMaxListedCells = 2e6;
constexpr double kMaxDrawnCells = 5e8;
constexpr double kMaxClusters = 1e15;
constexpr double kPopulationCells = 4e6;

double most_cells(std::int64_t trials, Index categories) {
  return static_cast<double>(std::clamp<std::int64_t>(trials, 1, categories));
}

Counts every_outcome(const Model& model, const ClusterSizes& sizes, const Execution& execution) {
  SparseRows rows{.columns = model.categories()};
  for (const SizeClass& size : sizes) {
    const auto [outcomes, probabilities] = OutcomeList(model, size.trials, execution);
    for (Index i = 0; i < outcomes.rows(); ++i) {
      if (probabilities[i] < kEpsilon / kMaxListedCells) continue;
      rows.add_row(outcomes.row(i), size.clusters * probabilities[i]);
    }
  }
  return Counts(rows, execution);
}

}  // namespace

Resampler::Resampler(const Model& model, const ClusterSizes& sizes, const Execution& execution)
    : categories_(model.categories()), draw_clusters_(model) {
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
      OutcomeList list(model, size.trials, execution);
      stratum.outcomes = Outcomes{std::move(list.table), MultinomialSampler(list.probabilities)};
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
  const Index block = std::min<Index>(stratum.clusters, draw_clusters_.block_rows());
  const std::vector<std::int64_t> trials(block, stratum.trials);
  IntMatrix counts(block, categories_);
  std::vector<Cell> cells(categories_);
  for (std::int64_t done = 0; done < stratum.clusters; done += block) {
    execution.checkpoint();
    const Index count = std::min<Index>(block, stratum.clusters - done);
    draw_clusters_(std::span(trials).first(count), rng, counts.data());
    for (Index i = 0; i < count; ++i) {
      std::size_t used = 0;
      for (Index j = 0; j < categories_; ++j) {
        cells[used] = {static_cast<std::uint32_t>(j), static_cast<std::uint32_t>(counts(i, j))};
        used += counts(i, j) != 0;
      }
      rows.add_row({cells.data(), used}, 1);
    }
  }
}

Population population_of(const Model& model, ClusterSizes sizes, Interval limits,
                         const Execution& execution) {
  std::erase_if(sizes, [](const SizeClass& s) { return s.trials <= 0 || s.clusters <= 0; });
  require(!sizes.empty(), "there must be at least one cluster that is not empty");
  merge_equal_sizes(sizes);
  double clusters = 0;
  double cells = 0;
  double listed_cells = 0;
  for (const SizeClass& size : sizes) {
    const double width = most_cells(size.trials, model.categories());
    clusters += size.clusters;
    cells += width * size.clusters;
    listed_cells += width * outcome_count(size.trials, model.categories());
  }
  if (listed_cells <= kMaxListedCells) return {every_outcome(model, sizes, execution)};

  const double multiple =
      std::clamp(kPopulationCells / cells, limits.low / clusters, limits.high / clusters);
  const auto drawn_of = [&](const SizeClass& size) { return std::ceil(multiple * size.clusters); };
  ClusterSizes large = sizes;
  double drawn = 0;
  for (SizeClass& size : large) drawn += size.clusters = drawn_of(size);
  Rng rng(0, ~std::uint64_t{0});
  SparseRows rows = Resampler(model, large, execution).rows(rng, execution);
  for (Index i = 0; i < rows.rows(); ++i) {
    std::int64_t trials = 0;
    for (const Cell cell : rows.row(i)) trials += cell.count;
    const SizeClass& size = *std::ranges::lower_bound(sizes, trials, {}, &SizeClass::trials);
    rows.frequency[i] *= size.clusters / drawn_of(size);
  }
  return {Counts(rows, execution), drawn};
}

}  // namespace mixinfer
