#pragma once

#include <span>

#include "mixinfer/numeric/random.hpp"

namespace mixinfer {

/// Replaces each shape by the logarithm of a gamma variate, many at once on the vector units. A
/// shape of 0 gives minus infinity.
void draw_log_gammas(std::span<double> shapes, Rng& rng);

}  // namespace mixinfer
