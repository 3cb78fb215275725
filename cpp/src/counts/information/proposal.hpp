// Where Monte Carlo draws its clusters from.
#pragma once

#include <array>
#include <vector>

#include "counts/information/routes.hpp"
#include "counts/sampling.hpp"

namespace mixinfer {

/// A mixture of multinomials that shows what the model itself seldom would. Its centres are the
/// components, whatever their weights; the points halfway between two, where information goes
/// missing; the tails in which a light component stands out; the flanks of two that nearly
/// coincide; and the components with their rare categories made common. From each centre, some
/// draws have one trial forced into a category, each in turn.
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
    /// About how long each component's score is, squared, beside its usual length.
    Matrix lengths;
  };

  /// A systematic sample: row i is from the source at the quantile first + i * spacing.
  Draws draw(Index rows, double first, double spacing, Rng& rng) const;

  /// About the most that one of so many draws can take from any parameter's information, as a
  /// share. Outcomes that were never drawn may hide a few times as much.
  double resolution(double draws) const;

 private:
  struct Centre {
    Vector probs;
    /// The shares of the draws with no trial forced, and with one forced into each category.
    double plain = 0;
    Vector forced;
  };
  /// Bounds the share of each member's information that goes missing between two components: a row
  /// for each, with a column for each category and one for the weight.
  struct Overlap {
    std::array<Index, 2> members;
    Matrix shares;
    /// The halfway centre, or -1 if it has none.
    Index centre = -1;
  };
  struct Source {
    /// The share of this source and of those before it.
    double end;
    Index centre;
    /// -1 where no trial is forced.
    Index category;
  };

  /// Returns, for each size, how much of the overlap lies there.
  Vector find_overlaps(const Model& model);
  void add_midpoints(const Model& model);
  void add_tails(const Model& model);
  void add_flanks(const Model& model);
  void add_swollen_components(const Model& model);
  /// With a share of its draws forced into each category in so far as that is rare.
  void add_centre(Vector probs, double plain, const VectorView& forced);
  /// Makes the shares of the centres from `first` on sum to `total`, or to less if they are few.
  void share_out(Index first, double total);
  void tabulate(const Model& model);
  void weigh(Draws& draws) const;
  /// The share of the draws from this centre, for each unit of the score of a category or a weight.
  Vector coverage(const Centre& centre) const;

  ClusterSizes sizes_;
  double mean_size_ = 0;
  Vector weights_;
  /// The components come first.
  std::vector<Centre> centres_;
  std::vector<Overlap> overlaps_;
  std::vector<MultinomialSampler> samplers_;
  std::vector<Source> sources_;
  Vector plain_shares_;
  /// A row for each category: the log-probability at each centre, then the forced share over the
  /// probability.
  Matrix coefficients_;
  AliasTable draw_size_;
  Vector size_importance_;
};

}  // namespace mixinfer
