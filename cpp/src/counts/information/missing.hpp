#pragma once

#include "counts/model_kind.hpp"

namespace mixinfer {

/// Subtracts what the unknown labels cost from a dense curvature, whose diagonal is already set.
/// It serves any likelihood, at the price of about one outer product for each ambiguous row.
void subtract_dense_missing_information(const Likelihood& likelihood, const Layout& layout,
                                        const Vector& parameters, Curvature& out,
                                        const Execution& execution);

}  // namespace mixinfer
