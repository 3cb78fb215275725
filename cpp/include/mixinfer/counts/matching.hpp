#pragma once

#include "mixinfer/counts/model.hpp"

namespace mixinfer {

/// `model` with its components in the order that lies nearest to those of `reference`, which must
/// have the same kind and shape. Nearness is the total squared Hellinger distance between their
/// parameters; weights only break ties. Binomial components are thus matched by rank.
Model match_components(const Model& model, const Model& reference);

}  // namespace mixinfer
