#pragma once

#include "mixinfer/numeric/random.hpp"

namespace mixinfer {

/// The good balls among `draws` from an urn, in an expected time that no size changes.
double draw_hypergeometric(double good, double bad, double draws, Rng& rng);

}  // namespace mixinfer
