#include "means/polynomials.hpp"

#include <cmath>
#include <vector>

#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// By rising power.
using Polynomial = std::vector<double>;

double horner(const double* powers, Index size, double t) {
  double value = 0;
  for (Index k = size - 1; k >= 0; --k) value = value * t + powers[k];
  return value;
}

double evaluate(const Polynomial& p, double t) { return horner(p.data(), std::ssize(p), t); }

Polynomial derivative(const Polynomial& p) {
  Polynomial slope(p.size() - 1);
  for (std::size_t k = 1; k < p.size(); ++k) slope[k - 1] = k * p[k];
  return slope;
}

/// Fujiwara's bound: every root is smaller than this.
double root_bound(const Polynomial& p) {
  const Index degree = std::ssize(p) - 1;
  double bound = 1;
  for (Index k = 0; k < degree; ++k) {
    bound = std::max(bound, std::pow(std::abs(p[k] / p.back()), 1.0 / (degree - k)));
  }
  return 3 * bound;
}

/// The ends of `range` and the turning points inside it, between which `p` is monotone.
std::vector<double> monotone_pieces(const Polynomial& p, Interval range) {
  std::vector<double> points{range.low};
  if (p.size() > 2) {
    const Polynomial slope = derivative(p);
    const auto f = [&](double t) { return evaluate(slope, t); };
    const std::vector<double> pieces = monotone_pieces(slope, range);
    for (std::size_t k = 1; k < pieces.size(); ++k) {
      const Probe a{pieces[k - 1], f(pieces[k - 1])};
      const Probe b{pieces[k], f(pieces[k])};
      if ((a.value > 0) != (b.value > 0)) points.push_back(find_root(f, a, b, 1e-9));
    }
  }
  points.push_back(range.high);
  return points;
}

}  // namespace

// Leibniz's rule on V f' = (x - mean) f gives the three-term recurrence.
OrthogonalPolynomials::OrthogonalPolynomials(const FamilyModel& family, double mean, Index order)
    : family_(family),
      mean_(mean),
      sd_(std::sqrt(family.variance(mean))),
      powers_(Matrix::Zero(order + 1, order + 1)) {
  const double skewness = family.variance.slope(mean) / sd_;
  powers_(0, 0) = 1;
  for (Index j = 0; j < order; ++j) {
    auto next = powers_.row(j + 1);
    next.tail(order) = powers_.row(j).head(order);
    next -= j * skewness * powers_.row(j);
    if (j > 0) next -= j * (1 + (j - 1) * family.variance.quadratic) * powers_.row(j - 1);
  }
}

Vector OrthogonalPolynomials::units() const {
  Vector result(order() - 1);
  for (Index j = 0; j < result.size(); ++j) result[j] = std::pow(sd_, j + 2);
  return result;
}

Matrix OrthogonalPolynomials::at(const VectorView& x) const {
  Matrix values(x.size(), order() + 1);
  for (Index i = 0; i < x.size(); ++i) {
    const double t = standardised(x[i]);
    for (Index j = 0; j <= order(); ++j) values(i, j) = horner(&powers_(j, 0), j + 1, t);
  }
  return values;
}

Polynomial OrthogonalPolynomials::ratio_polynomial(const VectorView& coefficients) const {
  Polynomial ratio(order() + 1);
  ratio[0] = 1;
  for (Index j = 0; j < coefficients.size(); ++j) {
    for (Index k = 0; k <= j + 2; ++k) ratio[k] += coefficients[j] * powers_(j + 2, k);
  }
  while (ratio.size() > 1 && ratio.back() == 0) ratio.pop_back();
  return ratio;
}

Vector OrthogonalPolynomials::ratios(const VectorView& x, const VectorView& coefficients) const {
  const Polynomial ratio = ratio_polynomial(coefficients);
  Vector values = Vector::Constant(x.size(), ratio.back());
  for (Index k = std::ssize(ratio) - 2; k >= 0; --k) {
    values = values.array() * (x.array() - mean_) * (1 / sd_) + ratio[k];
  }
  return values;
}

Probe OrthogonalPolynomials::lowest_ratio(const VectorView& coefficients) const {
  const Polynomial ratio = ratio_polynomial(coefficients);
  const double bound = root_bound(ratio);
  const auto [low, high] = offsets(family_.range);
  Probe lowest{mean_, kInfinity};
  const auto consider = [&](double x) {
    x = std::clamp(x, family_.range.low, family_.range.high);
    const double value = evaluate(ratio, standardised(x));
    if (value < lowest.value) lowest = {x, value};
  };
  for (const double t : monotone_pieces(ratio, {std::max(low, -bound), std::min(high, bound)})) {
    const double x = mean_ + t * sd_;
    consider(family_.discrete ? std::floor(x) : x);
    if (family_.discrete) consider(std::ceil(x));
  }
  return lowest;
}

void require_order(const FamilyModel& family, Index order, Index most) {
  require(order >= 2 && order <= most, "order must lie between 2 and ", most, "; got ", order);
  require(order <= family.range.high, "the ", family.name, " family has no derivative of order ",
          order, ", which is more than its trials");
}

Index usable_order(const FamilyModel& family, Index order) {
  return family.range.low == -kInfinity ? order / 2 * 2 : order;
}

}  // namespace mixinfer
