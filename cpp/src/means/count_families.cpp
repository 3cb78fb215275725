// Each density is a product of Poisson ones, in the saddle-point form that keeps its digits when
// the counts are large.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "means/family_model.hpp"
#include "numeric/distributions.hpp"
#include "numeric/elementary.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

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

/// The logarithm of the incomplete beta function I_p(a, b), which is a count's upper tail. It takes
/// q = 1 - p too, and keeps its digits far out, where `beta_cdf` loses them.
double log_beta_tail(double a, double b, double p, double q) {
  if (a <= 0) return 0;
  const double n = a + b;
  if (p * (b + 1) > q * (a + 1) * (1 + 1e-9))
    return std::log1p(-std::exp(log_beta_tail(b, a, q, p)));
  // The continued fraction 1 + d1 / (1 + d2 / ...), by Lentz's method.
  double fraction = 1;
  double numerator = 1;
  double denominator = 0;
  const auto extend = [&](double d) {
    numerator = 1 + d / numerator;
    denominator = 1 / (1 + d * denominator);
    fraction *= numerator * denominator;
    return std::abs(numerator * denominator - 1);
  };
  for (Index k = 0;; ++k) {
    const double odd = extend(-(a + k) * (n + k) * p / ((a + 2 * k) * (a + 2 * k + 1)));
    const double even = extend((k + 1) * (b - k - 1) * p / ((a + 2 * k + 1) * (a + 2 * k + 2)));
    if (!(odd + even > 1e-14)) break;
  }
  return poisson_kernel(a, n * p) + poisson_kernel(b, n * q) + poisson_peak(a) + poisson_peak(b) -
         poisson_peak(n) + std::log(b / (n * fraction));
}

struct Poisson {
  FamilyTraits traits() const {
    return {
        .name = "Poisson", .variance = {.linear = 1}, .range = {0, kInfinity}, .discrete = true};
  }
  double kernel(double x, double exposure, double mean) const {
    return poisson_kernel(x, exposure * mean);
  }
  double constant(double x, double /*exposure*/) const { return poisson_peak(x); }
  double log_survival(double x, double exposure, double mean) const {
    const double expected = exposure * mean;
    if (expected >= x) return x <= 0 ? 0 : std::log1p(-gamma_survival(expected, x));
    // A small tail is summed, since taking it from 1 would lose its digits.
    double sum = 1;
    double term = 1;
    for (int k = 1; term > kEpsilon * sum; ++k) sum += term *= expected / (x + k);
    return poisson_kernel(x, expected) + poisson_peak(x) + std::log(sum);
  }
  double to_scale(double mean, double exposure) const { return 2 * std::sqrt(exposure * mean); }
  double from_scale(double z, double exposure) const { return z > 0 ? z * z / (4 * exposure) : 0; }
  double draw(double mean, double exposure, Rng& rng) const {
    return static_cast<double>(rng.poisson(exposure * mean));
  }
};

struct Binomial {
  double trials;

  FamilyTraits traits() const {
    return {.name = text("binomial (", trials, trials == 1 ? " trial)" : " trials)"),
            .variance = {.linear = 1, .quadratic = -1 / trials},
            .range = {0, trials},
            .discrete = true};
  }
  /// Rounding in the product must not leave a sliver of a failure.
  double failures(double x, double exposure) const {
    const double difference = exposure * trials - x;
    return difference > 4 * kEpsilon * x ? difference : 0;
  }
  double kernel(double x, double exposure, double mean) const {
    return poisson_kernel(x, exposure * mean) +
           poisson_kernel(failures(x, exposure), exposure * (trials - mean));
  }
  double constant(double x, double exposure) const {
    return poisson_peak(x) + poisson_peak(failures(x, exposure)) - poisson_peak(exposure * trials);
  }
  double log_survival(double x, double exposure, double mean) const {
    return log_beta_tail(x, failures(x, exposure) + 1, mean / trials, (trials - mean) / trials);
  }
  double to_scale(double mean, double exposure) const {
    return 2 * std::sqrt(exposure * trials) * std::asin(std::sqrt(std::min(mean / trials, 1.0)));
  }
  double from_scale(double z, double exposure) const {
    const double angle = z / (2 * std::sqrt(exposure * trials));
    const double sine = std::sin(std::clamp(angle, 0.0, std::numbers::pi / 2));
    return trials * sine * sine;
  }
  double draw(double mean, double exposure, Rng& rng) const {
    return static_cast<double>(rng.binomial(std::llround(exposure * trials), mean / trials));
  }
};

struct NegativeBinomial {
  double size;
  /// As for the gamma family, which this one approaches at large means.
  double sharpness = 2 * std::sqrt(std::max(size, 1.0));

  FamilyTraits traits() const {
    return {.name = text("negative binomial (size ", size, ")"),
            .variance = {.linear = 1, .quadratic = 1 / size},
            .range = {0, kInfinity},
            .discrete = true};
  }
  double kernel(double x, double exposure, double mean) const {
    const double stretch = (x + size) / (exposure * mean + size);
    return poisson_kernel(x, stretch * exposure * mean) + poisson_kernel(size, stretch * size);
  }
  double constant(double x, double /*exposure*/) const {
    return poisson_peak(x) + poisson_peak(size) - poisson_peak(x + size) - simd::log1p(x / size);
  }
  double log_survival(double x, double exposure, double mean) const {
    const double total = exposure * mean + size;
    return log_beta_tail(x, size, exposure * mean / total, size / total);
  }
  double to_scale(double mean, double exposure) const {
    return sharpness * std::asinh(std::sqrt(exposure * mean / size));
  }
  double from_scale(double z, double exposure) const {
    const double root = std::sinh(std::max(z, 0.0) / sharpness);
    return size * root * root / exposure;
  }
  double draw(double mean, double exposure, Rng& rng) const {
    return static_cast<double>(rng.poisson(exposure * mean * rng.gamma(size) / size));
  }
};

}  // namespace

Family Family::poisson() { return make_family(Poisson{}); }

Family Family::binomial(double trials) {
  require(trials >= 1 && trials <= 1e12 && trials == std::floor(trials),
          "trials must be a whole number from 1 to 1e12; got ", trials);
  return make_family(Binomial{trials});
}

Family Family::negative_binomial(double size) {
  require(size >= 1e-3 && size <= 1e9, "size must lie between 0.001 and 1e9; got ", size);
  return make_family(NegativeBinomial{size});
}

}  // namespace mixinfer
