#pragma once

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// Observations. Each vector after the first is empty or has one entry for each value.
struct Sample {
  Vector values;
  /// 1 where the true value is only known to be at least the recorded one, else 0.
  Vector censored = {};
  /// What multiplies each row's mean: time at risk, area or trials.
  Vector exposure = {};
  /// How many times each row was seen.
  Vector frequencies = {};
};

}  // namespace mixinfer
