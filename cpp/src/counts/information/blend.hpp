// Geometric means of components, and bounds on the moments of a score under them.
#pragma once

#include <span>
#include <vector>

#include "mixinfer/counts/model.hpp"

namespace mixinfer {

/// The product over some components of (weight * probability of x)^share. It is a multinomial with
/// probabilities `centre`, times exp(log_weight + m log_overlap).
struct Blend {
  /// The shares sum to 1, and are equal unless given. No member may have weight 0.
  Blend(const Model& model, std::vector<Index> components, std::vector<double> exponents = {});

  Index size() const { return std::ssize(members); }
  /// The blend's total over the outcomes of all clusters of one size.
  double mass(const SizeClass& size) const;

  std::vector<Index> members;
  std::vector<double> shares;
  /// 0 in a category that any member lacks.
  Vector centre;
  /// A row for each member but the last: the logarithms of its probabilities over the last one's.
  Matrix log_ratios;
  double log_weight = 0;
  /// -infinity where the members share no category.
  double log_overlap = 0;
};

/// Bounds the second moment of a component's complete-data score under another multinomial, beside
/// the complete-data information: per cluster, by m ratio + m^2 distance for the probabilities, and
/// by `weight` for the weight. All three are divided by the component's weight.
struct Mismatch {
  Mismatch() = default;
  Mismatch(const Model& model, Index component, const double* probabilities);

  /// Makes this a bound for both.
  void include(const Mismatch& other);

  double ratio = 0;
  double distance = 0;
  double weight = 0;
};

/// The sums of mass * m^i over the cluster sizes, as shares of the sample's clusters (i = 0) or
/// trials (i = 1, 2).
struct SizeMoments {
  double zeroth = 0;
  double first = 0;
  double second = 0;

  double bound(const Mismatch& mismatch) const {
    return zeroth * mismatch.weight + first * mismatch.ratio + second * mismatch.distance;
  }
};

}  // namespace mixinfer
