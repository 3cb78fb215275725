// Elementary and gamma functions without branches or tables, so that loops over them vectorise.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

#include "numeric/platform.hpp"

namespace mixinfer::simd {

/// c0 + c1 x + c2 x^2 + ..., by Horner's rule.
template <class... Rest>
MIXINFER_INLINE double polynomial(double x, double c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return c0;
  } else {
    return c0 + x * polynomial(x, rest...);
  }
}

namespace detail {

// ln 2 in two parts; the first times any exponent is exact.
inline constexpr double kLn2High = 0x1.62e42fee00000p-1;
inline constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

/// exp(r) - 1 for |r| <= ln(2) / 2.
MIXINFER_INLINE double expm1_reduced(double r) {
  const double r2 = r * r;
  const double even =
      polynomial(r2, 1. / 2, 1. / 24, 1. / 720, 1. / 40320, 1. / 3628800, 1. / 479001600);
  const double odd =
      polynomial(r2, 1. / 6, 1. / 120, 1. / 5040, 1. / 362880, 1. / 39916800, 1. / 6227020800);
  return r + r2 * (even + r * odd);
}

/// Splits exp(x) into 2^n (1 + fraction), and returns 2^n.
MIXINFER_INLINE double exp_parts(double x, double& fraction) {
  constexpr double kRounder = 0x1.8p52;
  const double shifted = x * std::numbers::log2e + kRounder;
  const double n = shifted - kRounder;
  fraction = expm1_reduced((x - n * kLn2High) - n * kLn2Low);
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(shifted) + 1023) << 52);
}

inline constexpr double kStirlingFrom = 10;

/// x (x + 1) ... (x + 9) as a quintic in u = x (x + 9), since (x + i)(x + 9 - i) = u + i (9 - i).
MIXINFER_INLINE double rising_ten(double u) {
  return u * polynomial(u, 40320., 12176., 1308., 60., 1.);
}
MIXINFER_INLINE double rising_ten_slope(double u) {
  return polynomial(u, 40320., 24352., 3924., 240., 5.);
}
MIXINFER_INLINE double rising_ten_curvature(double u) {
  return polynomial(u, 24352., 7848., 720., 20.);
}

}  // namespace detail

/// Exactly 0 below -708, and infinite above 709.
MIXINFER_INLINE double exp(double x) {
  double fraction = 0;
  const double scale = detail::exp_parts(x < -708 ? 0 : x, fraction);
  const double result = scale + scale * fraction;
  return x < -708 ? 0 : x > 709 ? kInfinity : result;
}

/// For x <= 0, with less to check. Exactly 0 below `cutoff`, which must be above -708.
MIXINFER_INLINE double exp_of_negative(double x, double cutoff) {
  double fraction = 0;
  const double scale = detail::exp_parts(x, fraction);
  const double result = scale + scale * fraction;
  return x < cutoff ? 0 : result;
}

MIXINFER_INLINE double expm1(double x) {
  double fraction = 0;
  const double scale = detail::exp_parts(x < -40 ? -40 : x, fraction);
  const double result = (scale - 1) + scale * fraction;
  return x > 709 ? kInfinity : result;
}

/// For finite x >= 0. Anything below the least normal number counts as 0 and gives -infinity.
MIXINFER_INLINE double log(double x) {
  constexpr auto kRootHalf = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  constexpr auto kOne = std::bit_cast<std::uint64_t>(1.0);
  constexpr std::uint64_t kMantissa = (std::uint64_t{1} << 52) - 1;
  const std::uint64_t bits = std::bit_cast<std::uint64_t>(x) + (kOne - kRootHalf);
  const double exponent =
      std::bit_cast<double>((bits >> 52) | std::bit_cast<std::uint64_t>(0x1p52)) - (0x1p52 + 1023);
  const double f = std::bit_cast<double>((bits & kMantissa) + kRootHalf) - 1;
  // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
  const double s = f / (2 + f);
  const double s2 = s * s;
  const double s4 = s2 * s2;
  const double tail = s2 * polynomial(s4, 2. / 3, 2. / 7, 2. / 11, 2. / 15, 2. / 19) +
                      s4 * polynomial(s4, 2. / 5, 2. / 9, 2. / 13, 2. / 17, 2. / 21);
  const double result =
      exponent * detail::kLn2High + (f - (s * (f - tail) - exponent * detail::kLn2Low));
  return x < std::numeric_limits<double>::min() ? -kInfinity : result;
}

/// For finite x >= -1.
MIXINFER_INLINE double log1p(double x) {
  const double sum = 1 + x;
  return log(sum) + (x - (sum - 1)) / (sum > 0 ? sum : 1);
}

/// log Gamma(z) - [(z - 1/2) log z - z + log(2 pi) / 2] for z >= 10, given 1 / z.
MIXINFER_INLINE double stirling_remainder(double inverse) {
  return inverse * polynomial(inverse * inverse, 1. / 12, -1. / 360, 1. / 1260, -1. / 1680,
                              1. / 1188, -691. / 360360, 1. / 156);
}

/// log z - digamma(z) for z >= 10, given 1 / z.
MIXINFER_INLINE double digamma_remainder(double inverse) {
  const double square = inverse * inverse;
  return inverse / 2 + square * polynomial(square, 1. / 12, -1. / 120, 1. / 252, -1. / 240,
                                           1. / 132, -691. / 32760, 1. / 12);
}

/// trigamma(z) - 1 / z for z >= 10, given 1 / z.
MIXINFER_INLINE double trigamma_remainder(double inverse) {
  const double square = inverse * inverse;
  return square * (0.5 + inverse * polynomial(square, 1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66,
                                              -691. / 2730, 7. / 6, -3617. / 510));
}

/// For x > 0. Unlike std::lgamma it writes to no global, so threads may share it.
MIXINFER_INLINE double log_gamma(double x) {
  constexpr double kHalfLogTwoPi = 0.91893853320467274178;
  const bool small = x < detail::kStirlingFrom;
  const double z = small ? x + 10 : x;
  const double shift = log(detail::rising_ten(x * (x + 9)));
  return (z - 0.5) * log(z) - z + kHalfLogTwoPi + stirling_remainder(1 / z) - (small ? shift : 0);
}

/// For x > 0.
MIXINFER_INLINE double digamma(double x) {
  const bool small = x < detail::kStirlingFrom;
  const double z = small ? x + 10 : x;
  const double u = x * (x + 9);
  const double shift = (2 * x + 9) * detail::rising_ten_slope(u) / detail::rising_ten(u);
  return log(z) - digamma_remainder(1 / z) - (small ? shift : 0);
}

/// For x > 0.
MIXINFER_INLINE double trigamma(double x) {
  const bool small = x < detail::kStirlingFrom;
  const double inverse = 1 / (small ? x + 10 : x);
  const double u = x * (x + 9);
  const double scale = 1 / detail::rising_ten(u);
  const double slope = detail::rising_ten_slope(u) * scale;
  const double curvature = detail::rising_ten_curvature(u) * scale;
  const double shift = (2 * x + 9) * (2 * x + 9) * (slope * slope - curvature) - 2 * slope;
  return inverse + trigamma_remainder(inverse) + (small ? shift : 0);
}

}  // namespace mixinfer::simd
