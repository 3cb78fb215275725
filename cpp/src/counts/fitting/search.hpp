#pragma once

#include "counts/fitting/tournament.hpp"
#include "mixinfer/counts/fit.hpp"

namespace mixinfer {

/// Parameters near the highest maximum that a search finds. Its effort follows a model of cost,
/// never a clock, so a seed gives one result on any number of threads.
Finalist search_for_maximum(const ModelKind& kind, const Surface& surface,
                            const FitOptions& options);

}  // namespace mixinfer
