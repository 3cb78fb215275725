#pragma once

#include <optional>

#include "means/polynomials.hpp"
#include "means/rows.hpp"

namespace mixinfer {

struct LocalCoefficients {
  /// In the units of `OrthogonalPolynomials`.
  Vector values;
  /// What they add to the unmixed log-likelihood.
  double gain = 0;
};

/// The best coefficients at one mean, strictly inside the hard boundary and, given `offsets` in the
/// polynomials' units, the soft one.
LocalCoefficients best_local_coefficients(const Rows& rows, const FamilyModel& family,
                                          const OrthogonalPolynomials& polynomials,
                                          const std::optional<Interval>& offsets);

}  // namespace mixinfer
