#pragma once

#include <vector>

#include "counts/table.hpp"
#include "mixinfer/numeric/random.hpp"

namespace mixinfer {

/// The ordered pairs of trials that share a cluster and a category, each over that category's
/// total. Given the margins of the table, the score for rho^2 at 0 is linear in this.
double matching_pairs(const Table& table);

/// `matching_pairs` of a random table with the same margins. Threads may share it.
class Permutations {
 public:
  explicit Permutations(const Table& table);

  double operator()(Rng& rng, const Execution& execution) const;
  /// A rough time for one.
  double seconds() const { return std::min(seconds_by_trial_, seconds_by_cell_); }

 private:
  double deal_trials(Rng& rng, const Execution& execution) const;
  double deal_cells(Rng& rng, const Execution& execution) const;

  ClusterSizes sizes_;
  /// Of the categories that occur, in rising order.
  std::vector<double> totals_;
  double trials_;
  double seconds_by_trial_;
  double seconds_by_cell_;
};

}  // namespace mixinfer
