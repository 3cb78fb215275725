#pragma once

#include <functional>

#include "mixinfer/counts/bootstrap.hpp"

namespace mixinfer {

/// Draws samples from `model` and fits each from it. Calls `use(i, fit, inner)`, on any thread and
/// with the components matched to `model`, for each that converges.
void refit_samples(const Model& model, const ClusterSizes& sizes, const BootstrapOptions& options,
                   const Execution& execution,
                   const std::function<void(Index, const Fit&, const Execution&)>& use);

/// Checks that a result of `columns` numbers for each replication is within the limit.
void require_bootstrap_size(Index replications, Index columns);

}  // namespace mixinfer
