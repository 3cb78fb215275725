#pragma once

#include <vector>

#include "counts/fitting/point.hpp"
#include "mixinfer/counts/fit.hpp"

namespace mixinfer {

/// Runs the method that `options` names, as the literature states it, from `start`. Leaves the last
/// iterate in `point` and returns whether it converged.
bool climb_classically(const Surface& surface, const Model& start, const FitOptions& options,
                       Point& point, std::vector<double>& trace);

}  // namespace mixinfer
