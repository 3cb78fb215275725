#pragma once

#include "mixinfer/counts/information.hpp"

namespace mixinfer {

/// The expected information of a mixture of multinomials, by the route that `options` names.
/// `sizes` must be positive and rise.
Information mixture_information(const Model& model, const ClusterSizes& sizes,
                                const InformationOptions& options, const Execution& execution);

/// Whether the automatic route can serve this model and these sizes.
bool mixture_information_in_reach(const Model& model, const ClusterSizes& sizes);

}  // namespace mixinfer
