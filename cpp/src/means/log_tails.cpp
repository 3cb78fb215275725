#include "means/log_tails.hpp"

#include "means/saddle_point.hpp"
#include "numeric/distributions.hpp"

namespace mixinfer {
namespace {

/// b0 + a1 / (b1 + a2 / (b2 + ...)) by Lentz's method, where `term(k)` is the pair (ak, bk).
template <class Term>
double continued_fraction(double b0, const Term& term) {
  double value = b0;
  double numerator = b0;
  double denominator = 0;
  int settled = 0;
  for (Index k = 1; settled < 2; ++k) {
    const auto [a, b] = term(k);
    numerator = b + a / numerator;
    denominator = 1 / (b + a * denominator);
    value *= numerator * denominator;
    settled = std::abs(numerator * denominator - 1) > 1e-14 ? 0 : settled + 1;
  }
  return value;
}

double log_poisson(double x, double mean) { return poisson_kernel(x, mean) + poisson_peak(x); }

double log_complement(double log_area) { return std::log(-std::expm1(log_area)); }

}  // namespace

double log_normal_upper(double z) {
  if (z < 30) return z < -9 ? 0 : std::log(normal_cdf(-z));
  return log_gamma_upper(0.5, z * z / 2) - std::numbers::ln2;
}

double log_gamma_lower(double shape, double x) {
  if (x > shape + 1) return log_complement(log_gamma_upper(shape, x));
  double sum = 1;
  double term = 1;
  for (int k = 1; term > kEpsilon * sum; ++k) sum += term *= x / (shape + k);
  return log_poisson(shape, x) + std::log(sum);
}

double log_gamma_upper(double shape, double x) {
  if (x <= shape + 1) return log_complement(log_gamma_lower(shape, x));
  if (x > 1e300) return -kInfinity;
  const double fraction = continued_fraction(
      x + 1 - shape, [&](double k) { return std::pair(k * (shape - k), x + 2 * k + 1 - shape); });
  return log_poisson(shape, x) + std::log(shape) - std::log(fraction);
}

double log_beta_lower(double a, double b, double p, double q) {
  if (a <= 0) return 0;
  if (p * (b + 1) > q * (a + 1) * (1 + 1e-9)) return log_complement(log_beta_lower(b, a, q, p));
  const double n = a + b;
  const double fraction = continued_fraction(1, [&](Index k) {
    const Index m = k / 2;
    const double top = k % 2 == 0 ? m * (b - m) : -(a + m) * (n + m);
    return std::pair(top * p / ((a + k - 1) * (a + k)), 1.0);
  });
  return log_poisson(a, n * p) + log_poisson(b, n * q) - poisson_peak(n) +
         std::log(b / (n * fraction));
}

}  // namespace mixinfer
