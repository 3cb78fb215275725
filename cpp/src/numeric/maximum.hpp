#pragma once

#include <functional>

#include "mixinfer/numeric/types.hpp"
#include "numeric/roots.hpp"

namespace mixinfer {

/// The peak of `f` on `range`, where it has only one, to within `tolerance`. The ends themselves
/// are not tried.
Probe find_maximum(const std::function<double(double)>& f, Interval range, double tolerance);

}  // namespace mixinfer
