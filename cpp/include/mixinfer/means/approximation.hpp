#pragma once

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// How well a truncated series follows f(x | mean), with a row for each x and a column for each
/// mean.
struct Approximation {
  Vector x;
  Vector means;
  Matrix exact;
  Matrix approximate;

  /// The remainder over the series.
  Matrix relative_error() const { return (exact - approximate).cwiseQuotient(approximate); }
};

}  // namespace mixinfer
