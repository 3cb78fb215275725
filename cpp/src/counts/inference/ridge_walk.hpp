#pragma once

#include <optional>
#include <vector>

#include "counts/fitting/point.hpp"

namespace mixinfer {

/// A stored parameter, and the side of its estimate: 1 above, -1 below.
struct Bearing {
  const Block* block;
  Index entry;
  int side;
};

/// The models whose log-likelihood is within quantile^2 / 2 of `top_loglik`.
struct Plateau {
  double top_loglik;
  double quantile;
};

struct Walk {
  /// The value at which the profile leaves the plateau, or else the edge of the space. A walk
  /// that finds itself off the plateau has none.
  std::optional<double> end = std::nullopt;
  /// The parameters at each stop on the plateau.
  std::vector<Vector> stops = {};
};

/// Follows the profile likelihood from the maximum `top`, where the information is `information`.
Walk walk_from_top(const Surface& surface, const Plateau& plateau, const Bearing& bearing,
                   const Point& top, const Information& information);

/// The same from any other point, which may lie on another ridge.
Walk walk_from(const Surface& surface, const Plateau& plateau, const Bearing& bearing,
               const Vector& parameters);

}  // namespace mixinfer
