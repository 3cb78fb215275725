// A place on the likelihood surface, in root coordinates z = sqrt(parameters).
//
// There each block is a unit sphere with no edge. A maximum on the boundary of a simplex becomes an
// ordinary one at z = 0, and the complete-data information is a multiple of the identity.
#pragma once

#include "counts/model_kind.hpp"

namespace mixinfer {

/// The likelihood of one table under models of one shape.
struct Surface {
  const Likelihood& likelihood;
  const Layout& layout;
  const Execution& execution;
};

struct Point {
  /// Floored.
  Vector parameters;
  Evaluation evaluation;
  /// An entry may be negative: a climb passes through 0 rather than stop there.
  Vector roots;
  /// How far each entry of the gradient lies above its block's mean. At a maximum it is 0, or
  /// negative where the parameter is 0.
  Vector excess;
  /// The gradient in root coordinates, along the spheres.
  Vector slope;
  /// The reciprocal of a positive diagonal near the complete-data information along the spheres.
  Vector inverse_metric;

  double loglik() const { return evaluation.loglik; }
  /// The rounding error of `loglik`.
  double noise() const { return 16 * kEpsilon * evaluation.magnitude; }
  /// score' (approximate information)^-1 score.
  double scaled_score() const { return slope.cwiseAbs2().dot(inverse_metric); }

  /// Scales each block of `roots` to unit length and evaluates there.
  void evaluate_at_roots(const Surface& surface);
  /// The blocks of `values` need not sum to 1.
  void move_to(const Surface& surface, const VectorView& values);
  void move_to_em_step(const Surface& surface, const Point& from);

  /// Whether a parameter is on its way to 0, with an expected count below `count`.
  bool is_vanishing(Index entry, double count) const;
  /// The parameters, with exactly 0 for those that are vanishing.
  Vector with_zeros(const Layout& layout, double count) const;
};

/// Near 0 a root has no slope even where the likelihood would rise. Lifts any such parameter,
/// leaving the higher point in `point`, and returns whether it did.
bool lift_false_zeros(const Surface& surface, Point& point, Point& spare);

}  // namespace mixinfer
