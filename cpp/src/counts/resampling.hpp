#pragma once

#include <optional>
#include <vector>

#include "counts/row_sampler.hpp"

namespace mixinfer {

/// Draws whole samples from a model, for bootstraps and studies. Where clusters have few possible
/// outcomes, a sample is one multinomial draw over them, whose cost does not grow with the number
/// of clusters. Threads may share it.
class Resampler {
 public:
  /// Each size must have a whole number of clusters.
  Resampler(const Model& model, const ClusterSizes& sizes, const Execution& execution = {});

  Counts operator()(Rng& rng, const Execution& execution = {}) const {
    return Counts(rows(rng, execution), execution);
  }

  /// The same draw, with its rows in no fixed order and possibly repeated.
  SparseRows rows(Rng& rng, const Execution& execution = {}) const;

 private:
  struct Outcomes {
    Table table;
    MultinomialSampler frequencies;
  };
  struct Stratum {
    std::int64_t trials;
    std::int64_t clusters;
    std::optional<Outcomes> outcomes;
  };

  static void add_by_outcome(const Stratum& stratum, Rng& rng, SparseRows& rows);
  void add_by_cluster(const Stratum& stratum, Rng& rng, SparseRows& rows,
                      const Execution& execution) const;

  Index categories_;
  RowSampler draw_clusters_;
  std::vector<Stratum> strata_;
};

/// Counts that stand for a model itself.
struct Population {
  /// Every outcome at its expected frequency or, where they are too many to list, a large sample.
  Counts counts;
  /// How many clusters that sample has; 0 for the list.
  double drawn = 0;
};

/// The frequencies of each size sum to its clusters in `sizes`, which need not be whole. A sample
/// has a few million cells, if that leaves its clusters within `limits`, and is always the same.
Population population_of(const Model& model, ClusterSizes sizes, Interval limits,
                         const Execution& execution = {});

}  // namespace mixinfer
