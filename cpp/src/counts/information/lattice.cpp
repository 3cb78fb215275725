#include "counts/information/lattice.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "counts/information/outcomes.hpp"
#include "numeric/platform.hpp"

namespace mixinfer {
namespace {

using Complex = std::complex<double>;
using Series = std::vector<double>;

/// The kernel falls as exp(-pi * frequency), so here it is far below rounding.
constexpr double kMaxFrequency = 18;
/// From this depth, the nearest aliases outweigh all the rest.
constexpr double kLeastDepth = 8;

double binomial(Index n, Index r) { return outcome_count(n - r, r + 1); }

/// Twice the number of nearest aliases in which a given member is the smallest.
double alias_count(Index members) { return 2 * binomial(2 * members - 2, members - 2); }

Complex stirling_remainder(Complex z) {
  const Complex inverse = std::conj(z) / std::norm(z);
  Complex sum = 0;
  for (const double term :
       {1. / 156, -691. / 360360, 1. / 1188, -1. / 1680, 1. / 1260, -1. / 360, 1. / 12}) {
    sum = term + sum * (inverse * inverse);
  }
  return sum * inverse;
}

/// Gamma(x + iy) / Gamma(x) for x > -1. As a ratio it is good to a few roundings near y = 0.
Complex gamma_ratio(double x, double y) {
  constexpr int kShift = 12;
  Complex rising = 1;
  for (int n = 0; n < kShift; ++n) rising *= Complex(1, y / (x + n));
  x += kShift;
  const Complex log_step(std::log1p(y * y / (x * x)) / 2, std::atan(y / x));
  const Complex exponent = Complex(x - 0.5, y) * log_step + Complex(0, y * (std::log(x) - 1)) +
                           (stirling_remainder({x, y}) - stirling_remainder(x));
  return std::exp(exponent) * std::conj(rising) / std::norm(rising);
}

/// The powers 0 to `highest` of the series with coefficients values[first + stride * i].
std::vector<Series> powers(const Series& values, Index first, Index stride, Index highest) {
  const Index length = std::ssize(values) / stride;
  Series base(length);
  for (Index i = 0; i < length && first + stride * i < std::ssize(values); ++i) {
    base[i] = values[first + stride * i];
  }
  std::vector<Series> result(highest + 1, Series(length));
  result[0][0] = 1;
  result[1] = base;
  vectorized([&] {
    for (Index n = 2; n <= highest; ++n) {
      for (Index i = 0; i < length; ++i) {
        double* out = &result[n][i];
        const double multiple = result[n - 1][i];
        MIXINFER_SIMD
        for (Index j = 0; j < length - i; ++j) out[j] += multiple * base[j];
      }
    }
  });
  return result;
}

}  // namespace

Lattice::Lattice(const std::vector<double>& shares, double depth)
    : members_(std::ssize(shares)),
      depth_(depth),
      step_(2 * std::numbers::pi * *std::min_element(shares.begin(), shares.end()) / depth) {
  const auto t = static_cast<double>(members_);
  weight_ = std::pow(t * step_ / (2 * std::numbers::pi), t - 1) / t;
  const auto extent = static_cast<Index>(kMaxFrequency / step_) + 2 * members_;
  for (Index axis = 0; axis < members_; ++axis) {
    const Index twin = std::find(shares.begin(), shares.end(), shares[axis]) - shares.begin();
    if (twin < axis) {
      gammas_.push_back(gammas_[twin]);
      moduli_.push_back(moduli_[twin]);
      continue;
    }
    const double peak = std::tgamma(-shares[axis]);
    auto& values = gammas_.emplace_back(extent);
    auto& sizes = moduli_.emplace_back(extent);
    for (Index i = 0; i < extent; ++i) {
      values[i] = peak * gamma_ratio(-shares[axis], -step_ * static_cast<double>(i));
      sizes[i] = std::sqrt(std::norm(values[i]));
    }
  }
  sum_tails();
}

// A node's positive integers sum to its radius, and so do its negative ones. So the total over one
// radius is a product of coefficients of two power series, for each residue and number of
// positives.
void Lattice::sum_tails() {
  const Index t = members_;
  Series envelope = moduli_[0];
  for (const Series& axis : moduli_) {
    for (Index i = 0; i < std::ssize(axis); ++i) envelope[i] = std::max(envelope[i], axis[i]);
  }
  tails_.assign(envelope.size() - 2 * t, 0);
  for (Index residue = 0; residue < t; ++residue) {
    const std::vector<Series> positive = powers(envelope, residue, t, t - 1);
    const std::vector<Series> negative = powers(envelope, t - residue, t, t - 1);
    for (Index n = 1; n < t; ++n) {
      const double ways = binomial(t, n);
      for (Index a = 0; n * residue + t * a < std::ssize(tails_); ++a) {
        const Index b = a + residue + n - t;
        if (b >= 0) tails_[n * residue + t * a] += ways * positive[n][a] * negative[t - n][b];
      }
    }
  }
  tails_[0] = std::pow(envelope[0], t);
  // The shells beyond the table fall faster than exp(-frequency).
  double sum = *std::max_element(tails_.end() - t, tails_.end()) * weight_ *
               pair_factor(2 * std::ssize(tails_)) * (1 + 1 / step_);
  for (Index radius = std::ssize(tails_) - 1; radius >= 0; --radius) {
    tails_[radius] = sum += weight_ * pair_factor(2 * radius) * tails_[radius];
  }
}

double Lattice::depth_for(Index members, double tolerance) {
  return std::max(kLeastDepth, std::ceil(std::log(alias_count(members) / tolerance)));
}

double Lattice::aliasing() const { return alias_count(members_) * std::exp(-depth_); }

Index Lattice::radius_for(double tolerance) const {
  const auto within = std::partition_point(tails_.begin() + 1, tails_.end() - 1,
                                           [&](double tail) { return tail > tolerance; });
  return within - tails_.begin() - 1;
}

double Lattice::nodes(Index radius) const {
  const auto t = static_cast<double>(members_);
  const double volume = binomial(2 * members_ - 2, members_ - 1) / std::tgamma(t) *
                        std::pow(static_cast<double>(radius) + t / 2, t - 1);
  return 1 + volume / std::pow(t, t - 2) / 2;
}

}  // namespace mixinfer
