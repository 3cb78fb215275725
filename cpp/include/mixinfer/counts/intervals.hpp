// Confidence intervals for single parameters.
#pragma once

#include <vector>

#include "mixinfer/counts/fit.hpp"

namespace mixinfer {

/// How the ends of an interval are found.
enum class IntervalMethod {
  /// The profile likelihood. Where that would take more than about ten seconds of one core, the
  /// probabilities of the categories get Wilson's interval; and then, if need be, the rest.
  automatic,
  /// The values at which the log-likelihood, maximised over the other parameters, stays within
  /// half a chi-squared quantile of its maximum.
  profile,
  /// Wilson's interval for a proportion, from as many trials as give the same standard error.
  wilson,
  /// The estimate plus or minus a multiple of its standard error, cut at 0 and 1. An estimate on
  /// the boundary has no standard error, and gets Wilson's interval.
  wald,
};

constexpr auto names(IntervalMethod) {
  return std::to_array<std::string_view>({"auto", "profile", "wilson", "wald"});
}

/// The level holds for each parameter alone.
struct IntervalOptions {
  double level = 0.95;
  IntervalMethod method = IntervalMethod::automatic;
};

/// Each vector follows `Model::natural_parameters()`.
struct Intervals {
  Vector low;
  Vector high;
  /// What ran for each parameter; never `automatic`.
  std::vector<IntervalMethod> methods;
};

/// An interval for each parameter, within [0, 1]. Throws `NotIdentified` as `Fit::information`
/// does.
///
///     const Intervals intervals = confidence_intervals(result, {.level = 0.9});
Intervals confidence_intervals(const Fit& fit, const IntervalOptions& options = {},
                               const Execution& execution = {});

/// The same, with an information at the estimate that is already at hand.
Intervals confidence_intervals(const Fit& fit, const Information& information,
                               const IntervalOptions& options, const Execution& execution = {});

/// Where each entry of theta lies in `Model::natural_parameters()`.
std::vector<Index> theta_entries(const Layout& layout);

}  // namespace mixinfer
