#pragma once

#include "counts/fitting/point.hpp"

namespace mixinfer {

/// One end of a profile-likelihood interval for the stored parameter `entry` of `block`: the first
/// value above the estimate (`side` = 1) or below it (-1) at which the root of twice the loss of
/// log-likelihood reaches `quantile`, or else the edge of the space.
///
/// `top` is the maximum, and `information` the information there.
double profile_end(const Surface& surface, const Point& top, const Information& information,
                   const Block& block, Index entry, int side, double quantile);

/// A rough time for one end, on one thread.
double profile_end_seconds(const Surface& surface);

}  // namespace mixinfer
