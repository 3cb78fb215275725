#pragma once

#include "counts/table.hpp"
#include "mixinfer/numeric/random.hpp"

namespace mixinfer {

/// Deals clusters to folds at random, as cards are dealt. The deal depends on the distinct rows
/// alone, so a frequency table and its expanded rows get the same folds. `table` must outlive it.
class Folds {
 public:
  /// The first cluster goes to fold `first`.
  Folds(const Table& table, Index folds, Rng rng, Index first = 0);

  /// The number of clusters to deal. Where frequencies average below 1, each row counts as one.
  static double cards(const Table& table);

  SparseRows held_out(Index fold) const { return part(fold, true); }
  SparseRows training(Index fold) const { return part(fold, false); }

 private:
  SparseRows part(Index fold, bool inside) const;

  const Table& table_;
  double folds_;
  double clusters_per_card_;
  /// Each row takes up a stretch of the pack, which begins here.
  std::vector<double> starts_;
};

void require_folds(Index folds);

}  // namespace mixinfer
