#pragma once

#include <string_view>

#include "mixinfer/counts/fit.hpp"
#include "mixinfer/counts/matching.hpp"

namespace mixinfer {

/// Whether `match_components` would leave the order as it is.
bool is_matched(const Layout& layout, const Vector& parameters, const Vector& reference);

inline Fit matched_to(const Model& reference, Fit fit) {
  fit.model = match_components(fit.model, reference);
  return fit;
}

/// `name` is what the message calls `model`.
void require_same_shape(const Model& model, const Model& reference, std::string_view name);

}  // namespace mixinfer
