// A family's orthogonal polynomials f^(j) / f, and the hard boundary that they imply.
#pragma once

#include <vector>

#include "means/family_model.hpp"
#include "numeric/roots.hpp"

namespace mixinfer {

/// Works in the family's standard deviations at `mean`: values become t = (x - mean) / sd, and the
/// coefficient of the j-th derivative is divided by sd^j. Coefficients start from j = 2.
class OrthogonalPolynomials {
 public:
  OrthogonalPolynomials(const FamilyModel& family, double mean, Index order);

  double sd() const { return sd_; }
  Index order() const { return powers_.rows() - 1; }
  /// sd^j, from j = 2.
  Vector units() const;
  Interval offsets(Interval means) const {
    return {standardised(means.low), standardised(means.high)};
  }

  /// Degrees 0 to the order, with a row for each x.
  Matrix at(const VectorView& x) const;

  /// The local mixture's density over f.
  Vector ratios(const VectorView& x, const VectorView& coefficients) const;

  /// The possible x at which the local mixture's density over f is least, and that ratio. Where it
  /// has no floor, some x at which it is negative.
  Probe lowest_ratio(const VectorView& coefficients) const;

 private:
  /// By rising power of t.
  std::vector<double> ratio_polynomial(const VectorView& coefficients) const;
  double standardised(double x) const { return (x - mean_) / sd_; }

  const FamilyModel& family_;
  double mean_;
  double sd_;
  /// Row j holds the polynomial of degree j, by rising power of t.
  Matrix powers_;
};

/// Throws unless the family has local mixtures of this order.
void require_order(const FamilyModel& family, Index order, Index most);

/// On the whole line a polynomial of odd degree is negative somewhere, so its top term must vanish.
Index usable_order(const FamilyModel& family, Index order);

}  // namespace mixinfer
