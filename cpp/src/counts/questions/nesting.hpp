#pragma once

#include <optional>

#include "mixinfer/counts/model.hpp"

namespace mixinfer {

/// The distribution of `smaller` as a model of the kind and size of `larger`, if there is one.
std::optional<Model> embedded(const Model& smaller, const Model& larger);

}  // namespace mixinfer
