// Gamma variates by Marsaglia and Tsang's method. A shape below 1 is raised by 1, and the variate
// is then multiplied by exp(-E / shape) for an exponential E.
#include "numeric/gamma.hpp"

#include <algorithm>

#include "numeric/elementary.hpp"
#include "numeric/ziggurat.hpp"

namespace mixinfer {
namespace {

/// For a shape of 1 or more. Each attempt takes a normal z and a uniform u.
class GammaHat {
 public:
  MIXINFER_INLINE explicit GammaHat(double shape) : d_(shape - 1. / 3), c_(1 / std::sqrt(9 * d_)) {}

  MIXINFER_INLINE double candidate(double z) const {
    const double root = 1 + c_ * z;
    return d_ * root * root * root;
  }
  /// A bound on the remainder of the logarithm's series, which tightens as the shape grows.
  MIXINFER_INLINE bool surely_accepts(double z, double u) const {
    return (1 - u) * 108 * d_ * (1 - c_ * std::abs(z)) > z * z * z * z;
  }
  MIXINFER_INLINE bool accepts(double z, double u) const {
    const double w = c_ * z;
    const double log_ratio = z * z / 2 + d_ * (3 * simd::log1p(w) - w * (3 + w * (3 + w)));
    return (w > -1) & (simd::log(u) < log_ratio);
  }

 private:
  double d_;
  double c_;
};

}  // namespace

double Rng::gamma(double shape) {
  const GammaHat hat(shape < 1 ? shape + 1 : shape);
  const double factor = shape < 1 ? std::exp(-exponential() / shape) : 1;
  const auto& normals = Ziggurat::instance();
  while (true) {
    const double z = normals(*this);
    const double u = uniform();
    if (hat.surely_accepts(z, u) || hat.accepts(z, u)) return factor * hat.candidate(z);
  }
}

double Rng::log_gamma(double shape) {
  if (shape >= 1) return std::log(gamma(shape));
  const double boosted = std::log(gamma(shape + 1));
  return boosted - exponential() / shape;
}

void draw_log_gammas(std::span<double> shapes, Rng& rng) {
  constexpr Index kAtOnce = 256;
  const auto& normals = Ziggurat::instance();
  std::array<double, kAtOnce> z, u, boost, logs;
  for (Index first = 0; first < std::ssize(shapes); first += kAtOnce) {
    const Index size = std::min<Index>(kAtOnce, std::ssize(shapes) - first);
    double* shape = shapes.data() + first;
    for (Index i = 0; i < size; ++i) {
      z[i] = normals(rng);
      u[i] = rng.uniform();
      boost[i] = rng.uniform();
    }
    vectorized([=, z = z.data(), u = u.data(), boost = boost.data(), logs = logs.data()] {
      MIXINFER_SIMD
      for (Index i = 0; i < size; ++i) {
        const double shrink = simd::log(boost[i]) / shape[i];
        const GammaHat hat(shape[i] + (shape[i] < 1 ? 1 : 0));
        const double value = simd::log(hat.candidate(z[i])) + (shape[i] < 1 ? shrink : 0);
        logs[i] = hat.accepts(z[i], u[i]) ? value : kInfinity;
      }
    });
    // Under one attempt in twenty is refused, and starts afresh.
    for (Index i = 0; i < size; ++i) {
      shape[i] = logs[i] < kInfinity ? logs[i] : rng.log_gamma(shape[i]);
    }
  }
}

}  // namespace mixinfer
