#pragma once

#include "means/rows.hpp"
#include "means/survey.hpp"
#include "mixinfer/means/inference.hpp"

namespace mixinfer {

/// The log-likelihood of the family with no mixing.
class UnmixedLikelihood {
 public:
  UnmixedLikelihood(const Rows& rows, const FamilyModel& family);

  double operator()(double mean) const;

  /// Its maximum, and the means at which it has fallen by `drop`.
  UnmixedFit fit(const Survey& survey, double drop) const;

 private:
  double sum_of_kernels(const Rows& rows, double mean) const;

  const FamilyModel& family_;
  /// A single row where the sample mean is sufficient.
  Rows rows_;
  double constant_ = 0;
};

}  // namespace mixinfer
