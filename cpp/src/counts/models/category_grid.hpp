// A few categories that stand for thousands, where all that tells them apart is their probability.
#pragma once

#include <vector>

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// Rare categories are cut into bands by their probability, and each crowded band is replaced by
/// the nodes of its own Gauss rule in log p. A sum over the categories of a smooth function of p
/// becomes a sum over the nodes, and its value at any category follows by interpolation.
class CategoryGrid {
 public:
  /// The probabilities must be positive. With 0 nodes to a band, each category stands for itself.
  CategoryGrid(const Vector& category_probs, Index nodes_per_band);

  Index size() const { return probs.size(); }
  /// Turns a row for each node into a row for each category.
  Matrix interpolated(const MatrixView& at_nodes) const;

  /// For each node: p, 1 - p, and how many categories it stands for.
  Vector probs;
  Vector others;
  Vector multiplicities;

 private:
  struct Band {
    std::vector<Index> members;
    Index first_node;
    /// A row for each member, and a column for each node.
    Matrix interpolation;
  };

  Index categories_;
  std::vector<Band> bands_;
};

}  // namespace mixinfer
