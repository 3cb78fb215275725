#include <algorithm>
#include <cmath>
#include <numbers>

#include "means/family_model.hpp"
#include "means/log_tails.hpp"
#include "numeric/elementary.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

struct Gamma {
  double shape;
  double log_normalizer = shape * std::log(shape) - simd::log_gamma(shape);
  /// Below shape 1 the likelihood is skewed, and its steep side is still 1 wide in log(mean).
  double sharpness = std::sqrt(std::max(shape, 1.0));

  FamilyTraits traits() const {
    return {.name = shape == 1 ? "exponential" : text("gamma (shape ", shape, ")"),
            .variance = {.quadratic = 1 / shape},
            .range = {0, kInfinity}};
  }
  double kernel(double x, double exposure, double mean) const {
    return -shape * (x / (exposure * mean) + simd::log(mean));
  }
  double constant(double x, double exposure) const {
    const double power = (shape - 1) * simd::log(x);
    return (shape == 1 ? 0 : log_normalizer + power) - shape * simd::log(exposure);
  }
  double log_survival(double x, double exposure, double mean) const {
    const double ratio = x / (exposure * mean);
    return shape == 1 ? -ratio : log_gamma_upper(shape, shape * ratio);
  }
  double to_scale(double mean, double /*exposure*/) const { return sharpness * simd::log(mean); }
  double from_scale(double z, double /*exposure*/) const { return std::exp(z / sharpness); }
  double draw(double mean, double exposure, Rng& rng) const {
    return exposure * mean * (shape == 1 ? rng.exponential() : rng.gamma(shape) / shape);
  }
};

struct Normal {
  double sd;
  double log_normalizer = -std::log(sd) - std::log(2 * std::numbers::pi) / 2;

  FamilyTraits traits() const {
    return {.name = text("normal (sd ", sd, ")"),
            .variance = {.constant = sd * sd},
            .range = {-kInfinity, kInfinity}};
  }
  double kernel(double x, double exposure, double mean) const {
    const double z = (x - exposure * mean) * (1 / sd);
    return -z * z / 2;
  }
  double constant(double /*x*/, double /*exposure*/) const { return log_normalizer; }
  double log_survival(double x, double exposure, double mean) const {
    return log_normal_upper((x - exposure * mean) / sd);
  }
  double to_scale(double mean, double exposure) const { return exposure * mean / sd; }
  double from_scale(double z, double exposure) const { return z * sd / exposure; }
  double draw(double mean, double exposure, Rng& rng) const {
    return exposure * mean + sd * rng.normal();
  }
};

}  // namespace

Family Family::exponential() { return gamma(1); }

Family Family::gamma(double shape) {
  require(shape >= 1e-3 && shape <= 1e6, "shape must lie between 0.001 and 1e6; got ", shape);
  return make_family(Gamma{shape});
}

Family Family::normal(double sd) {
  require(sd >= 1e-100 && sd <= 1e100, "sd must be positive, from 1e-100 to 1e100; got ", sd);
  return make_family(Normal{sd});
}

}  // namespace mixinfer
