#pragma once

#include "mixinfer/counts/fit.hpp"

namespace mixinfer {

/// How much of the data each component holds, with each cluster shared out by its memberships.
struct ComponentSizes {
  ComponentSizes(const Fit& fit, const Execution& execution);

  Vector clusters;
  /// The number of independent trials that those clusters are worth.
  Vector effective_trials;
};

}  // namespace mixinfer
