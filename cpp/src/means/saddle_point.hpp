// The Poisson density in the saddle-point form, which keeps its digits when counts are large.
#pragma once

#include <cmath>
#include <numbers>

#include "numeric/elementary.hpp"

namespace mixinfer {

/// log Poisson(x | mean) - log Poisson(x | x)
MIXINFER_INLINE double poisson_kernel(double x, double mean) {
  const double inverse = 1 / (x > 0 ? x : 1);
  const double excess = (mean - x) * inverse;
  const bool near = std::abs(excess) < 0.5;
  const double ratio = near ? 1 + excess : mean * inverse;
  // The digits of the excess that adding 1 rounded away.
  const double lost = near ? (excess - (ratio - 1)) * (2 - ratio) : 0;
  const double log_ratio = simd::log(ratio) + lost;
  return (x > 0 ? x * log_ratio : 0) - (mean - x);
}

/// log Poisson(x | x)
MIXINFER_INLINE double poisson_peak(double x) {
  const double log_x = simd::log(x > 0 ? x : 1);
  const double small = x * log_x - x - simd::log_gamma(x + 1);
  const double large =
      -(log_x + std::log(2 * std::numbers::pi)) / 2 - simd::stirling_remainder(1 / x);
  return x <= 0 ? 0 : x < 10 ? small : large;
}

}  // namespace mixinfer
