#include "mixinfer/numeric/random.hpp"

#include <cmath>

#include "numeric/binomial.hpp"
#include "numeric/elementary.hpp"
#include "numeric/ziggurat.hpp"

namespace mixinfer {
namespace {

// Below this mean, walking up the distribution function beats rejection.
constexpr double kLeastMeanForRejection = 10;

std::uint64_t split_mix(std::uint64_t& state) {
  std::uint64_t z = state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

/// Inverts a distribution on 0, 1, ... given P(0) and the ratio P(x) / P(x - 1).
template <class Ratio>
std::int64_t by_inversion(Rng& rng, double at_zero, const Ratio& ratio) {
  while (true) {
    double left = rng.uniform();
    double mass = at_zero;
    for (std::int64_t x = 0; mass > 0; ++x) {
      left -= mass;
      if (left <= 0) return x;
      mass *= ratio(static_cast<double>(x + 1));
    }
  }
}

std::int64_t binomial_by_rejection(Rng& rng, double n, double p) {
  const BinomialHat hat(n, p);
  while (true) {
    const double u = rng.uniform() - 0.5;
    const double v = rng.uniform();
    const double x = hat.candidate(u);
    if (x < 0 || x > n) continue;
    if (hat.surely_accepts(u, v) ||
        hat.accepts(u, v, x, BinomialHat::stirling_gap(x) + BinomialHat::stirling_gap(n - x))) {
      return static_cast<std::int64_t>(x);
    }
  }
}

/// Hörmann's PTRS.
std::int64_t poisson_by_rejection(Rng& rng, double mean) {
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  const double a = -0.059 + 0.02483 * b;
  while (true) {
    const double u = rng.uniform() - 0.5;
    const double v = rng.uniform();
    const double margin = 0.5 - std::abs(u);
    const double x = std::floor((2 * a / margin + b) * u + mean + 0.43);
    if (x < 0 || (margin < 0.013 && v > margin)) continue;
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return static_cast<std::int64_t>(x);
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (std::log(height) <= x * std::log(mean) - mean - simd::log_gamma(x + 1)) {
      return static_cast<std::int64_t>(x);
    }
  }
}

}  // namespace

Rng::Rng(std::uint64_t seed, std::uint64_t stream) {
  std::uint64_t mixed = split_mix(seed) + stream;
  mixed = split_mix(mixed);
  for (auto& word : state_) word = split_mix(mixed);
}

double Rng::exponential() { return -std::log(uniform()); }

double Rng::normal() { return Ziggurat::instance()(*this); }

std::int64_t Rng::binomial(std::int64_t trials, double probability) {
  if (trials <= 0 || !(probability > 0)) return 0;
  if (probability > 0.5) return trials - binomial(trials, 1 - probability);
  const auto n = static_cast<double>(trials);
  if (n * probability >= kLeastMeanForRejection) {
    return binomial_by_rejection(*this, n, probability);
  }
  const double odds = probability / (1 - probability);
  return by_inversion(*this, std::exp(n * std::log1p(-probability)),
                      [&](double x) { return odds * (n + 1 - x) / x; });
}

std::int64_t Rng::poisson(double mean) {
  if (mean >= kLeastMeanForRejection) return poisson_by_rejection(*this, mean);
  return mean > 0 ? by_inversion(*this, std::exp(-mean), [&](double x) { return mean / x; }) : 0;
}

}  // namespace mixinfer
