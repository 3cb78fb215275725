// The routes to the expected information of a mixture of multinomials.
#pragma once

#include "counts/curvature.hpp"
#include "mixinfer/counts/information.hpp"

namespace mixinfer {

/// The diagonal of the complete-data information, in root coordinates.
Vector complete_information(const Model& model, const ClusterSizes& sizes);

/// The number of outcomes that `enumerated_information` visits.
double outcome_count(const Model& model, const ClusterSizes& sizes);
Information enumerated_information(const Model& model, const ClusterSizes& sizes,
                                   const Execution& execution);

}  // namespace mixinfer
