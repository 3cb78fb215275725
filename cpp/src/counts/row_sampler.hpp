#pragma once

#include <span>
#include <vector>

#include "counts/model_kind.hpp"
#include "counts/sampling.hpp"

namespace mixinfer {

/// Draws clusters from a model, a block at a time. Threads may share it.
class RowSampler {
 public:
  explicit RowSampler(const Model& model);

  /// The most rows in a block.
  Index block_rows() const { return block_rows_; }

  /// Sets a row of `counts` for each entry of `trials`.
  void operator()(std::span<const std::int64_t> trials, Rng& rng, std::int64_t* counts) const;

 private:
  /// How a run of categories shares its trials between its two halves.
  struct Split {
    Split() = default;
    Split(double first, double second);

    /// The share of the lighter half, which is then exact however small.
    double lighter = 0;
    bool first_is_lighter = true;
  };
  struct Block;

  static double plan_splits(const VectorView& probs, Index first, Index last, Split* splits);
  void draw_weights(Block& block, Rng& rng) const;
  void split(Block& block, Index first, Index last, Index depth, Rng& rng) const;

  Index categories_;
  Index block_rows_;
  bool is_single_;
  AliasTable choose_component_;
  ComponentSampler draw_cluster_;
  /// For each component: larger clusters are drawn many at once, by halving their categories.
  std::vector<std::int64_t> most_trials_singly_;
  /// For each multinomial component, the split at each category; empty for any other model.
  std::vector<Split> splits_;
  /// A column for each Dirichlet component; empty for any other model.
  Matrix shapes_;
};

/// The work of `Model::sample`, whose arguments have been checked.
IntMatrix sample_rows(const Model& model, const IntVectorView& trials, std::uint64_t seed,
                      const Execution& execution);

}  // namespace mixinfer
