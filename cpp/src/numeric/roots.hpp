#pragma once

#include <functional>

namespace mixinfer {

/// A point and the function's value there.
struct Probe {
  double at = 0;
  double value = 0;
};

/// The root of `f` between two points where its signs differ, to `tolerance` or to rounding.
double find_root(const std::function<double(double)>& f, Probe a, Probe b, double tolerance);

}  // namespace mixinfer
