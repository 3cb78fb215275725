#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace mixinfer {

/// Blackman and Vigna's xoshiro256++ with the library's own distributions, since the standard
/// library's differ between compilers. Each (seed, stream) pair is an independent sequence.
class Rng {
 public:
  explicit Rng(std::uint64_t seed, std::uint64_t stream = 0);

  std::uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a;
    const std::uint64_t shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  /// Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  /// One of 0, ..., count - 1.
  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>(uniform() * static_cast<double>(count));
  }
  double exponential();
  double normal();
  /// With unit scale.
  double gamma(double shape);
  /// The logarithm of a gamma variate, which stays finite for tiny shapes.
  double log_gamma(double shape);
  std::int64_t binomial(std::int64_t trials, double probability);
  std::int64_t poisson(double mean);

 private:
  std::array<std::uint64_t, 4> state_{};
};

}  // namespace mixinfer
