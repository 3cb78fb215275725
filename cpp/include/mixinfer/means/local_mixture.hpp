// The local mixtures of Marriott, "Extending local mixture models" (2007).
#pragma once

#include <optional>

#include "mixinfer/means/approximation.hpp"
#include "mixinfer/means/family.hpp"
#include "mixinfer/means/sample.hpp"
#include "mixinfer/numeric/execution.hpp"

namespace mixinfer {

/// f(x | mean) + sum over j >= 2 of c_j f^(j)(x | mean), with derivatives in the mean. Mixing over
/// mean + eta gives c_j = E eta^j / j!.
class LocalMixture {
 public:
  static constexpr Index kMostOrder = 16;

  /// `coefficients` start with that of the second derivative.
  LocalMixture(Family family, double mean, Vector coefficients);

  const Family& family() const { return family_; }
  double mean() const { return mean_; }
  const Vector& coefficients() const { return coefficients_; }
  /// That of the highest derivative.
  Index order() const { return coefficients_.size() + 1; }

  /// Negative somewhere if the model is outside the hard boundary.
  Vector density(const VectorView& x) const;
  /// f^(j)(x | mean) for j from 0 to the order, with a row for each x.
  Matrix derivatives(const VectorView& x) const;

  /// Whether the density is non-negative at every possible value.
  bool inside_hard_boundary() const;
  /// Whether some distribution of means on `support` has these moments.
  bool inside_soft_boundary(Interval support) const;

  /// The Taylor polynomial of this order about the model's mean, beside the family at `means`.
  Approximation approximation(const VectorView& x, const VectorView& means) const;

 private:
  Family family_;
  double mean_;
  Vector coefficients_;
};

/// The choices of `fit_local_mixture`.
struct LocalFitOptions {
  Index order = 3;
  /// The range of means for the soft boundary; by default that of `infer_mean`.
  std::optional<Interval> support = std::nullopt;
  /// Without the soft boundary the model may be no mixture, and less spread than the family.
  bool soft_boundary = true;
};

/// A fitted local mixture, and the range of means for its soft boundary.
struct LocalFit {
  LocalMixture model;
  double loglik = 0;
  Interval support;
};

/// Maximum likelihood over the mean and the coefficients, inside the boundaries.
LocalFit fit_local_mixture(const Sample& sample, const Family& family,
                           const LocalFitOptions& options = {}, const Execution& execution = {});

}  // namespace mixinfer
