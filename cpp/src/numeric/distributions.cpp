#include "numeric/distributions.hpp"

#include <cmath>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "numeric/elementary.hpp"
#include "numeric/roots.hpp"

namespace mixinfer {
namespace {

/// The x > 0 at which a falling `survival` equals `tail`.
double invert_survival(const std::function<double(double)>& survival, double tail, double guess) {
  const auto excess = [&](double x) { return survival(x) - tail; };
  Probe low{0, excess(0)};
  Probe high{guess, excess(guess)};
  while (high.value > 0) {
    low = high;
    high = {2 * low.at, excess(2 * low.at)};
  }
  return find_root(excess, low, high, 1e-300);
}

}  // namespace

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double normal_quantile(double probability) { return Eigen::numext::ndtri(probability); }

double gamma_survival(double x, double shape) {
  if (x <= 0) return 1;
  return x == kInfinity ? 0 : Eigen::numext::igammac(shape, x);
}

double beta_cdf(double x, double a, double b) { return Eigen::numext::betainc(a, b, x); }

double chi_squared_survival(double x, double degrees) { return gamma_survival(x / 2, degrees / 2); }

double chi_squared_quantile(double probability, double degrees) {
  return invert_survival([&](double x) { return chi_squared_survival(x, degrees); },
                         1 - probability, degrees + 1);
}

double student_quantile(double probability, double degrees) {
  if (probability < 0.5) return -student_quantile(1 - probability, degrees);
  const double z = normal_quantile(probability);
  if (degrees > 2000) {
    // Fisher's expansion; here the incomplete beta function loses more digits than it does.
    const double z2 = z * z;
    return z * simd::polynomial(1 / degrees, 1., (z2 + 1) / 4,
                                simd::polynomial(z2, 3., 16., 5.) / 96,
                                simd::polynomial(z2, -15., 17., 19., 3.) / 384);
  }
  const auto survival = [&](double t) {
    return beta_cdf(degrees / (degrees + t * t), degrees / 2, 0.5) / 2;
  };
  return invert_survival(survival, 1 - probability, z + 1);
}

}  // namespace mixinfer
