// One subset's term of the spectral sum.
#pragma once

#include <memory>
#include <vector>

#include "counts/information/blend.hpp"
#include "counts/information/lattice.hpp"

namespace mixinfer {

/// Bounds what a node adds, before its kernel: the sum over bands of cluster sizes of
/// (1 - loss)^power * (level + slope * loss), where 1 - loss is the squared modulus of the blend's
/// characteristic function.
struct NodeBound {
  struct Band {
    double power;
    double level;
    double slope;
  };

  /// Over every loss.
  double largest() const {
    double sum = 0;
    for (const Band& band : bands) sum += band.level + band.slope / (band.power + 1);
    return sum;
  }

  std::vector<Band> bands;
};

struct SubsetTerm {
  Blend blend;
  NodeBound bound;
  std::shared_ptr<const Lattice> lattice = {};
  Index radius = 0;
  /// Nodes that add less than this are skipped.
  double threshold = 0;
  /// From aliasing and from the nodes beyond the radius.
  double error = 0;
  /// The rounding error, for each unit of the bounds of the nodes that are summed.
  double rounding = 0;
  double seconds = 0;
};

/// For one pair of members, sums over all outcomes of their share of y_a y_b / f times powers of
/// the cluster size m and of X = x - m centre.
struct PairMoments {
  /// Of 1, m and m^2.
  Eigen::Vector3d sizes = Eigen::Vector3d::Zero();
  /// With k categories: k rows whose lower triangle is the part of X X' that is quadratic in the
  /// nodes' deviations, then X, then m X.
  Matrix counts;
};

struct SubsetMoments {
  /// In the order (0, 1), (0, 2), (1, 2), (0, 3), ...
  std::vector<PairMoments> pairs;
  /// From the skipped nodes and from rounding.
  double error = 0;
};

SubsetMoments sum_subset(const Model& model, const ClusterSizes& sizes, const SubsetTerm& term,
                         const Execution& execution);

}  // namespace mixinfer
