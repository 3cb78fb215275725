#include "numeric/binomial.hpp"

#include <algorithm>
#include <numbers>

namespace mixinfer {
namespace {

// The walk up the distribution function looks this often for whether every variate is found.
constexpr int kStepsPerPass = 8;
// Only rounding could leave a walk unfinished here, at over 14 standard deviations.
constexpr int kLongestWalk = 80;

/// 1 / (x + 1).
constexpr auto kReciprocals = [] {
  std::array<double, kLongestWalk> values{};
  for (int x = 0; x < kLongestWalk; ++x) values[x] = 1.0 / (x + 1);
  return values;
}();

}  // namespace

double BinomialHat::small_gap(double x) {
  static const auto gaps = [] {
    std::array<double, kGaps> values{};
    for (int i = 0; i < kGaps; ++i) {
      const double z = i + 1;
      values[i] = simd::log_gamma(z) - ((z - 0.5) * std::log(z) - z) -
                  std::log(2 * std::numbers::pi) / 2 - simd::stirling_remainder(1 / z);
    }
    return values;
  }();
  return gaps[static_cast<std::size_t>(x)];
}

void BinomialBatch::draw(Rng& rng) {
  if (small_.size > 0) draw_by_inversion(rng);
  while (large_.size > 0) attempt_by_rejection(rng);
}

void BinomialBatch::draw_by_inversion(Rng& rng) {
  const Index size = padded(small_.size);
  const double* n = small_.trials.data();
  const double* p = small_.probability.data();
  double* left = u_.data();
  double* mass = v_.data();
  double* odds = work_.data();
  double* x = x_.data();
  for (Index i = 0; i < size; ++i) left[i] = i < small_.size ? rng.uniform() : 0;
  vectorized([=] {
    MIXINFER_SIMD
    for (Index i = 0; i < size; ++i) {
      mass[i] = simd::exp(n[i] * simd::log1p(-p[i]));
      odds[i] = p[i] / (1 - p[i]);
      x[i] = 0;
    }
    for (int first = 0; first < kLongestWalk; first += kStepsPerPass) {
      MIXINFER_SIMD
      for (Index i = 0; i < size; ++i) {
        double rest = left[i];
        double next = mass[i];
        double passed = 0;
        MIXINFER_UNROLL
        for (int step = 0; step < kStepsPerPass; ++step) {
          rest -= next;
          passed += rest > 0 ? 1.0 : 0.0;
          next *= odds[i] * (n[i] - (first + step)) * kReciprocals[first + step];
        }
        left[i] = rest;
        mass[i] = next;
        x[i] += passed;
      }
      if (std::none_of(left, left + size, [](double rest) { return rest > 0; })) break;
    }
  });
  for (Index i = 0; i < small_.size; ++i) *small_.result[i] = std::min(x[i], n[i]);
  small_.size = 0;
}

// Each pass keeps only the requests that are still open, with no branch to mispredict.
void BinomialBatch::attempt_by_rejection(Rng& rng) {
  const double* n = large_.trials.data();
  const double* p = large_.probability.data();
  double* u = u_.data();
  double* v = v_.data();
  double* x = x_.data();
  double* work = work_.data();
  const Index count = large_.size;
  for (Index i = 0; i < count; ++i) {
    u[i] = rng.uniform() - 0.5;
    v[i] = rng.uniform();
  }
  vectorized([=, size = padded(count)] {
    MIXINFER_SIMD
    for (Index i = 0; i < size; ++i) {
      const BinomialHat hat(n[i], p[i]);
      x[i] = hat.candidate(u[i]);
      work[i] = hat.surely_accepts(u[i], v[i]) ? 0.0 : 1.0;
    }
  });
  Index open = 0;
  for (Index i = 0; i < count; ++i) {
    *large_.result[i] = x[i];
    large_.move(i, open);
    u[open] = u[i];
    v[open] = v[i];
    x[open] = x[i];
    open += static_cast<Index>(work[i]);
  }
  for (Index i = 0; i < open; ++i) {
    work[i] = BinomialHat::stirling_gap(x[i]) + BinomialHat::stirling_gap(n[i] - x[i]);
  }
  vectorized([=, size = padded(open)] {
    MIXINFER_SIMD
    for (Index i = 0; i < size; ++i) {
      const bool accepted = BinomialHat(n[i], p[i]).accepts(u[i], v[i], x[i], work[i]);
      work[i] = (accepted & (x[i] >= 0) & (x[i] <= n[i])) ? 0.0 : 1.0;
    }
  });
  Index refused = 0;
  for (Index i = 0; i < open; ++i) {
    large_.move(i, refused);
    refused += static_cast<Index>(work[i]);
  }
  large_.size = refused;
}

}  // namespace mixinfer
