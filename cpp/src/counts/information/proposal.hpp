// Where Monte Carlo draws its clusters from.
#pragma once

#include <vector>

#include "counts/information/routes.hpp"
#include "counts/sampling.hpp"

namespace mixinfer {

/// A mixture that shows what the model itself seldom would. A third of the draws come from the
/// components in equal numbers, whatever their weights. A third have one trial forced into a
/// category, each in turn, however rare. The rest come from halfway between two components, which
/// is where information goes missing.
class Proposal {
 public:
  Proposal(const Model& model, const ClusterSizes& sizes);

  /// Clusters in rows, with what importance sampling needs to know of each.
  struct Draws {
    Matrix counts;
    Vector trials;
    /// Each component's probability of the cluster, over the model's.
    Matrix ratios;
    /// The model's probability of the cluster and its size, over the proposal's.
    Vector importance;
  };

  /// About the most that overlap can take from any component's information, as a share.
  double confusion() const { return std::min(confusion_, 1.0); }

  /// A systematic sample: row i is from the source at the quantile first + i * spacing.
  Draws draw(Index rows, double first, double spacing, Rng& rng) const;

 private:
  struct Source {
    /// The share of this source and of those before it.
    double end;
    Index sampler;
    /// -1 where no trial is forced.
    Index category;
  };
  struct Midpoint {
    Index a;
    Index b;
    double log_overlap;
    double share;
  };

  /// Returns, for each size, how much of the overlap lies there.
  Vector choose_midpoints(const Model& model);
  void weigh(Draws& draws) const;

  ClusterSizes sizes_;
  Vector weights_;
  std::vector<MultinomialSampler> samplers_;
  std::vector<Source> sources_;
  std::vector<Midpoint> midpoints_;
  double confusion_ = 0;
  double plain_share_ = 0;
  double forced_share_ = 0;
  /// A row for each category: the log-probability in each component, then the inverse probability.
  Matrix coefficients_;
  AliasTable draw_size_;
  Vector size_importance_;
};

}  // namespace mixinfer
