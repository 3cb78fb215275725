#pragma once

#include <vector>

#include "mixinfer/counts/fit.hpp"

namespace mixinfer {

/// A category's probability in one component, beside its mean probability in all the others.
struct Contrast {
  Index component = 0;
  Index category = 0;
  double inside = 0;
  double outside = 0;
  /// Of the difference, by the delta method. It allows for doubt about the memberships.
  double standard_error = 0;
  /// For the difference. It is Wald's, widened as Wilson's is where a count is small or 0.
  Interval interval = {};
  /// Whether the difference stands out after Bonferroni's correction for every contrast that the
  /// fit has, listed or not.
  bool clear = false;

  double difference() const { return inside - outside; }
};

/// Which contrasts to list, and the level of their intervals.
struct ContrastOptions {
  /// How many categories to list for each component.
  Index top = 10;
  double level = 0.95;
};

/// What sets the components of a mixture apart: for each, the categories that differ most, with
/// the largest difference first. `information` is `fit.information()`.
std::vector<Contrast> contrasts(const Fit& fit, const Information& information,
                                const ContrastOptions& options = {},
                                const Execution& execution = {});

}  // namespace mixinfer
