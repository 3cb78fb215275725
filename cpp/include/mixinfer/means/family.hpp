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
  static Family exponential();
  static Family gamma(double shape);
  static Family normal(double sd);
  static Family poisson();
  static Family binomial(double trials);
  /// With variance mean + mean^2 / size.
  static Family negative_binomial(double size);

  explicit Family(std::shared_ptr<const FamilyModel> model) : model_(std::move(model)) {}

  /// Such as "gamma with shape 2".
  const std::string& name() const;
  const VarianceFunction& variance() const;
  /// The closure of the possible means, which is also the range of the values.
  Interval range() const;
  bool discrete() const;

  /// Minus infinity at a value that the family cannot take.
  Vector log_density(const VectorView& x, double mean) const;
  double draw(double mean, double exposure, Rng& rng) const;

  const FamilyModel& model() const { return *model_; }

 private:
  std::shared_ptr<const FamilyModel> model_;
};

}  // namespace mixinfer
