// Sums over i = 0, ..., n - 1 of functions of z + i, for z >= 10, by Stirling's series. Differences
// of log-gamma and its derivatives lose every digit when z is far above n, as it is near the
// multinomial; here the terms that cancel have been removed by hand.
#pragma once

#include "numeric/elementary.hpp"

namespace mixinfer {

class RisingSums {
 public:
  static constexpr double kLeastStart = 10;

  MIXINFER_INLINE RisingSums(double z, double n) : z_(z), n_(n), over_z_(1 / z) {
    const double end = z + n;
    const double shared = 1 / (end * (z + end));
    over_end_ = shared * (z + end);
    // With y = n / z and s = y / (2 + y), log(1 + y) = 2 atanh(s).
    y_ = n * over_z_;
    s_ = n * (shared * end);
    const double s2 = s_ * s_;
    const double series = s_ * s2 *
                          simd::polynomial(s2, 1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11, 1. / 13,
                                           1. / 15, 1. / 17, 1. / 19, 1. / 21);
    const double direct = simd::log(1 + y_) / 2 - s_;
    atanh_excess_ = s_ < kSeriesBelow ? series : direct;
  }

  /// Of log(1 + i / z). Here alone, n need not be whole.
  MIXINFER_INLINE double logs() const {
    return (n_ - 0.5) * log1p_y() - z_ * y_less_log1p() + simd::stirling_remainder(over_end_) -
           simd::stirling_remainder(over_z_);
  }

  /// Of 1 / (z + i).
  MIXINFER_INLINE double inverses() const {
    return log1p_y() + y_ * over_end_ / 2 + digamma_terms();
  }

  /// Of i / (z + i).
  MIXINFER_INLINE double ratios() const {
    return z_ * (y_less_log1p() - digamma_terms()) - n_ * over_end_ / 2;
  }

  /// Of 1 / (z + i)^2.
  MIXINFER_INLINE double squared_inverses() const {
    return y_ * over_end_ * (1 + (over_z_ + over_end_) / 2) + trigamma_terms();
  }

  /// Of i / (z + i)^2.
  MIXINFER_INLINE double ratios_times_inverses() const {
    const double integral = 2 * (s_ * s_ / (1 + s_) + atanh_excess_);
    return integral - n_ * over_end_ * over_end_ / 2 + digamma_terms() - z_ * trigamma_terms();
  }

  /// Of i^2 / (z + i)^2.
  MIXINFER_INLINE double squared_ratios() const {
    const double last = n_ * over_end_;
    const double integral = n_ * last * s_ - 4 * z_ * atanh_excess_;
    const double higher = z_ * (higher_trigamma(over_z_) - higher_trigamma(over_end_)) -
                          2 * (higher_digamma(over_z_) - higher_digamma(over_end_));
    return integral - last * last / 2 + z_ * (last * over_end_ * over_end_ / 6 + higher);
  }

 private:
  static constexpr double kSeriesBelow = 0.17;

  MIXINFER_INLINE double log1p_y() const { return 2 * (s_ + atanh_excess_); }
  MIXINFER_INLINE double y_less_log1p() const { return s_ * y_ - 2 * atanh_excess_; }

  /// The series of -digamma from the fourth power of x = 1 / z on, and of trigamma from the fifth.
  MIXINFER_INLINE static double higher_digamma(double x) {
    const double x2 = x * x;
    return x2 * x2 *
           simd::polynomial(x2, -1. / 120, 1. / 252, -1. / 240, 1. / 132, -691. / 32760, 1. / 12);
  }
  MIXINFER_INLINE static double higher_trigamma(double x) {
    const double x2 = x * x;
    return x2 * x2 * x *
           simd::polynomial(x2, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6);
  }

  /// Those series from one term earlier, at z less at z + n.
  MIXINFER_INLINE double digamma_terms() const {
    return (over_z_ * over_z_ - over_end_ * over_end_) * (1. / 12) + higher_digamma(over_z_) -
           higher_digamma(over_end_);
  }
  MIXINFER_INLINE double trigamma_terms() const {
    return (over_z_ * over_z_ * over_z_ - over_end_ * over_end_ * over_end_) / 6 +
           higher_trigamma(over_z_) - higher_trigamma(over_end_);
  }

  double z_;
  double n_;
  double over_z_;
  double over_end_;
  double y_;
  double s_;
  /// atanh(s) - s
  double atanh_excess_;
};

}  // namespace mixinfer
