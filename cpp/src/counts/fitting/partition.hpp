#pragma once

#include "counts/fitting/point.hpp"

namespace mixinfer {

/// Improves a start by giving each row to one component, then moving rows one at a time with the
/// probabilities refitted after each move, as Hartigan does for k-means.
///
/// With few rows for each parameter, a row shapes its own component so much that EM never moves
/// it. This judges every component without the row. A `temperature` above 0 anneals from there.
void repartition(const Surface& surface, double temperature, Rng& rng, Vector& parameters);

/// The time of `repartition`, roughly.
double repartition_seconds(const Surface& surface);

}  // namespace mixinfer
