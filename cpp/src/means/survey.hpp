#pragma once

#include <optional>

#include "means/family_model.hpp"
#include "mixinfer/means/sample.hpp"

namespace mixinfer {

/// What one pass finds in a sample. All but the counts describe rates: values over exposures.
struct Survey {
  double observations = 0;
  double censored = 0;
  double mean_exposure = 1;
  /// Weighted by exposure.
  double mean = 0;
  /// The standard error of `mean`, times the root of the number of observations.
  double sd = 0;
  Interval extremes{kInfinity, -kInfinity};
  double least_positive = kInfinity;
  bool largest_is_censored = false;
};

/// Throws `InvalidInput`, naming the row, unless the family can have produced the sample.
Survey survey_sample(const Sample& sample, const FamilyModel& family);

/// The same for the methods that know neither censoring nor exposures.
Survey survey_plain_sample(const Sample& sample, const FamilyModel& family);

/// The range of means to report, and the same with any end that is no mean moved just inside.
struct Support {
  Interval stated;
  Interval working;
};

/// Checks the requested range of means, or chooses the default one.
Support choose_support(const std::optional<Interval>& requested, const Survey& survey,
                       double unmixed_mean, const FamilyModel& family);

}  // namespace mixinfer
