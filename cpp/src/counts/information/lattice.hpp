// The trapezoid rule of the spectral sum; docs/information.md derives it.
#pragma once

#include <complex>
#include <vector>

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// The frequencies step * (i_1, ..., i_t) whose integers sum to 0 and agree modulo t. It aliases no
/// more than the lattice of all integers that sum to 0, which has t^(t - 2) times the nodes.
///
/// The radius of a node is the sum of its positive integers.
class Lattice {
 public:
  /// For the contour with real parts `shares`. Aliases fall off as exp(-depth).
  Lattice(const std::vector<double>& shares, double depth);

  /// The least depth at which the aliases of one member sum to no more than `tolerance`.
  static double depth_for(Index members, double tolerance);
  double aliasing() const;

  double step() const { return step_; }
  /// The quadrature weight of each node.
  double weight() const { return weight_; }
  /// Gamma(-e) at e = share + i step index, and its modulus.
  std::complex<double> gamma(Index axis, Index index) const {
    const std::complex<double> value = gammas_[axis][std::abs(index)];
    return index < 0 ? std::conj(value) : value;
  }
  const double* moduli(Index axis) const { return moduli_[axis].data(); }

  /// Bounds 2 |e_a| times the sum of the other |e_b|, given the sum of the |integers|.
  double pair_factor(Index length) const {
    const double sum = 1 + step_ * static_cast<double>(length);
    return sum * sum / 2;
  }
  /// Bounds the sum of weight * |gammas| * pair_factor over the nodes beyond `radius`, or over all
  /// of them for -1.
  double tail(Index radius) const { return tails_[radius + 1]; }
  /// The least radius whose tail is within `tolerance`, or else the largest that is tabulated.
  Index radius_for(double tolerance) const;
  /// About how many nodes within `radius` have a first integer that is not negative.
  double nodes(Index radius) const;

 private:
  void sum_tails();

  Index members_;
  double depth_;
  double step_;
  double weight_;
  std::vector<std::vector<std::complex<double>>> gammas_;
  std::vector<std::vector<double>> moduli_;
  std::vector<double> tails_;
};

}  // namespace mixinfer
