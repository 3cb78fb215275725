#pragma once

#include <memory>
#include <string>

#include "mixinfer/numeric/random.hpp"
#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// V(mean) = constant + linear mean + quadratic mean^2.
struct VarianceFunction {
  double constant = 0;
  double linear = 0;
  double quadratic = 0;

  double operator()(double mean) const { return constant + mean * (linear + mean * quadratic); }
  double slope(double mean) const { return linear + 2 * mean * quadratic; }
};

class FamilyModel;

/// A natural exponential family with quadratic variance, parametrised by its mean. It is an
/// immutable value, cheap to copy and safe to share between threads.
///
/// An observation with exposure e has e times the mean. For the binomial it has e times the trials,
/// so `binomial(1)` with the trials as exposures makes the mean a probability.
class Family {
 public:
  /// With variance mean^2.
  static Family exponential();
  /// With variance mean^2 / shape.
  static Family gamma(double shape);
  /// With a known standard deviation.
  static Family normal(double sd);
  /// With variance equal to the mean.
  static Family poisson();
  /// The mean counts successes.
  static Family binomial(double trials);
  /// With variance mean + mean^2 / size.
  static Family negative_binomial(double size);

  /// For `make_family`, which adds a family.
  explicit Family(std::shared_ptr<const FamilyModel> model) : model_(std::move(model)) {}

  /// Such as "gamma with shape 2".
  const std::string& name() const;
  /// The variance as a function of the mean.
  const VarianceFunction& variance() const;
  /// The closure of the possible means, which is also the range of the values.
  Interval range() const;
  /// Whether the values are counts.
  bool discrete() const;

  /// Minus infinity at a value that the family cannot take.
  Vector log_density(const VectorView& x, double mean) const;
  /// One observation.
  double draw(double mean, double exposure, Rng& rng) const;

  /// The formulas, for the library's own use.
  const FamilyModel& model() const { return *model_; }

 private:
  std::shared_ptr<const FamilyModel> model_;
};

}  // namespace mixinfer
