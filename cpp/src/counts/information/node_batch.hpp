// Turns nodes of the spectral sum into moments, a batch at a time.
#pragma once

#include <complex>
#include <span>

#include "counts/information/subset_sum.hpp"

namespace mixinfer {

/// At a node, category j has the complex probability centre_j (1 + shift_j). Their sum is
/// psi = 1 + mean_shift, and their deviations are centre_j (shift_j - mean_shift).
class NodeBatch {
 public:
  static constexpr Index kSize = 64;

  NodeBatch(const SubsetTerm& term, const ClusterSizes& sizes);

  /// Where the next node's deviations go: a padded row of real parts, then one of imaginary parts.
  double* next_deviations() { return &deviations_(2 * count_, 0); }
  void add(std::span<const Index> node, std::complex<double> kernel,
           std::complex<double> mean_shift);
  std::vector<PairMoments> finish();

 private:
  struct Power {
    /// The exponent m - 2, less that of the size before.
    std::int64_t gap;
    double trials;
    double mass;
  };

  void flush();
  template <int Lanes>
  void sum_sizes();
  template <int Lanes>
  void weigh(Index a, Index b, PairMoments& moments);

  const SubsetTerm& term_;
  std::vector<Power> powers_;
  /// Of clusters of one trial, whose moments have no term in psi^(m - 2).
  double single_mass_ = 0;
  int bits_ = 0;

  Index count_ = 0;
  /// A column for each node.
  Matrix nodes_;
  Matrix frequencies_;
  Matrix deviations_;
  Matrix weighted_;
  std::vector<PairMoments> pairs_;
};

}  // namespace mixinfer
