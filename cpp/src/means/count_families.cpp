// Each density here is a ratio of Poisson ones.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "means/family_model.hpp"
#include "means/log_tails.hpp"
#include "means/saddle_point.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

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
    return x <= 0 ? 0 : log_gamma_lower(x, exposure * mean);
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
    return log_beta_lower(x, failures(x, exposure) + 1, mean / trials, (trials - mean) / trials);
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
    return log_beta_lower(x, size, exposure * mean / total, size / total);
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
