#pragma once

#include <span>

#include "counts/inference/ridge_walk.hpp"

namespace mixinfer {

/// For each bearing, the end of the profile-likelihood interval of a stored parameter: its farthest
/// value at which the root of twice the loss of log-likelihood is within `quantile`.
///
/// `top` is the maximum, and `information` the information there. The bearings follow the
/// layout, with the lower side of each parameter first.
Vector profile_ends(const Surface& surface, const Point& top, const Information& information,
                    std::span<const Bearing> bearings, double quantile);

/// A rough time for one end, on one thread.
double profile_end_seconds(const Surface& surface);

}  // namespace mixinfer
