#pragma once

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// The concave function base + sum_i counts_i log(1 + ratios_i alpha), with an envelope of tangent
/// planes that is far cheaper than it. Each column of `alphas` is one alpha.
class HullLikelihood {
 public:
  /// `ratios` and `counts` must outlive it.
  HullLikelihood(const Matrix& ratios, const Vector& counts, double base);

  Vector logliks(const Matrix& alphas) const;
  /// No less than `logliks`.
  Vector bounds(const Matrix& alphas) const;
  /// Tightens the bounds near `alpha`, whose log-likelihood is finite, unless the planes are many.
  void add_tangent(const Vector& alpha, double loglik);

 private:
  const Matrix& ratios_;
  const Vector& counts_;
  double base_;
  Matrix slopes_;
  Vector intercepts_;
};

}  // namespace mixinfer
