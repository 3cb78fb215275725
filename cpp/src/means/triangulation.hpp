#pragma once

#include <vector>

#include "mixinfer/means/hull.hpp"
#include "mixinfer/numeric/random.hpp"

namespace mixinfer {

/// Draws uniformly from a hull.
class Triangulation {
 public:
  Triangulation(const Hull& hull, const Triangulator& triangulate);

  /// Up to a constant that depends on the dimension alone.
  double log_volume() const { return log_volume_; }

  /// Fills each column of `out`.
  void draw(Rng& rng, Matrix& out) const;

 private:
  Matrix points_;
  IntMatrix simplices_;
  std::vector<double> cumulative_;
  double log_volume_ = 0;
};

}  // namespace mixinfer
