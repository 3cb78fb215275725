// Binomial variates with p <= 1/2, singly and many at once.
#pragma once

#include <array>
#include <cmath>

#include "mixinfer/numeric/random.hpp"
#include "numeric/elementary.hpp"

namespace mixinfer {

/// Hörmann's transformed rejection with a squeeze (BTRS), for a mean of 10 or more. Each attempt
/// takes u uniform around 0 and v uniform above it. Nothing here branches, so loops vectorise.
class BinomialHat {
 public:
  MIXINFER_INLINE BinomialHat(double trials, double probability)
      : n_(trials),
        p_(probability),
        spread_(std::sqrt(n_ * p_ * (1 - p_))),
        b_(1.15 + 2.53 * spread_),
        a_(-0.0873 + 0.0248 * b_ + 0.01 * p_) {}

  /// It may lie outside 0, ..., trials, and is then refused.
  MIXINFER_INLINE double candidate(double u) const {
    return std::floor((2 * a_ / margin(u) + b_) * u + n_ * p_ + 0.5);
  }

  MIXINFER_INLINE bool surely_accepts(double u, double v) const {
    const bool central = margin(u) >= 0.07;
    return central & (v * b_ <= 0.92 * b_ - 4.2);
  }

  /// For a candidate x within range. `gap` is `stirling_gap` at x plus that at trials - x.
  MIXINFER_INLINE bool accepts(double u, double v, double x, double gap) const {
    const double square = margin(u) * margin(u);
    const double height = v * (2.83 * b_ + 5.1) * spread_ * square / (b_ * (a_ + b_ * square));
    const double mode = std::floor((n_ + 1) * p_);
    const double shift = mode - x;
    const double tilt = (mode + 1) * (1 - p_) / ((n_ - mode + 1) * p_);
    return simd::log(height) <= factorial_terms(mode, x) + factorial_terms(n_ - mode, n_ - x) +
                                    shift * simd::log(tilt) - gap;
  }

  /// What Stirling's series misses of log(x!), which matters only for small x.
  static double stirling_gap(double x) { return x >= 0 && x < kGaps ? small_gap(x) : 0; }

 private:
  static constexpr int kGaps = 9;

  static double small_gap(double x);
  MIXINFER_INLINE static double margin(double u) { return 0.5 - std::abs(u); }

  /// log(a! / b!) - (a - b)(log(a + 1) - 1), without the cancellation of two large logarithms.
  MIXINFER_INLINE static double factorial_terms(double a, double b) {
    const double inverse = 1 / (b + 1);
    return (b + 0.5) * simd::log1p((a - b) * inverse) + simd::stirling_remainder(1 / (a + 1)) -
           simd::stirling_remainder(inverse);
  }

  double n_;
  double p_;
  double spread_;
  double b_;
  double a_;
};

/// Independent binomial variates, drawn together on the vector units.
class BinomialBatch {
 public:
  static constexpr Index kCapacity = 256;

  /// Asks for a variate, which `draw` will write to `result`.
  void add(double trials, double probability, double* result) {
    Requests& requests = trials * probability < kLeastMeanForRejection ? small_ : large_;
    requests.trials[requests.size] = trials;
    requests.probability[requests.size] = probability;
    requests.result[requests.size++] = result;
  }

  /// Serves every request, and forgets it.
  void draw(Rng& rng);

 private:
  static constexpr double kLeastMeanForRejection = 16;

  using Lane = std::array<double, kCapacity>;
  struct Requests {
    Index size = 0;
    alignas(64) Lane trials{};
    alignas(64) Lane probability{};
    std::array<double*, kCapacity> result{};

    void move(Index from, Index to) {
      trials[to] = trials[from];
      probability[to] = probability[from];
      result[to] = result[from];
    }
  };

  void draw_by_inversion(Rng& rng);
  void attempt_by_rejection(Rng& rng);

  Requests small_;
  Requests large_;
  alignas(64) Lane u_{};
  alignas(64) Lane v_{};
  alignas(64) Lane x_{};
  alignas(64) Lane work_{};
};

}  // namespace mixinfer
