// What the Dirichlet-multinomial and the random-clumped multinomial share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "counts/model_kind.hpp"
#include "numeric/platform.hpp"

namespace mixinfer {

inline constexpr std::array kOverdispersedFields{Field{"probs", FieldKind::categories},
                                                 Field{"rho", FieldKind::root}};

inline const Block& rho_block(const Layout& layout, Index component) {
  return layout.block(1, component);
}

/// One component's overdispersion. Both ends of its range keep their full relative accuracy.
struct Dispersion {
  Dispersion(const Layout& layout, const Vector& parameters, Index component = 0)
      : squared(parameters[rho_block(layout, component).offset]),
        rest(parameters[rho_block(layout, component).offset + 1]) {}

  double rho() const { return std::sqrt(squared); }
  double one_less_rho() const { return rest / (1 + rho()); }
  double log_one_less_rho() const {
    return rho() < 0.5 ? std::log1p(-rho()) : std::log(one_less_rho());
  }
  double precision() const { return rest / squared; }

  /// rho^2 and 1 - rho^2.
  double squared;
  double rest;
};

/// 1 / (1 / a + 1 / b): a smooth stand-in for the lesser of two numbers that are not negative.
MIXINFER_INLINE double soft_min(double a, double b) { return a > 0 ? b * (a / (a + b)) : 0; }

/// A step of scoring on a logarithmic scale, cut short where the information is no guide.
inline double scoring_step(double slope, double information) {
  return information > 0 ? std::clamp(slope / information, -1.0, 1.0) : 0;
}

/// 1 - p for each p, accurate even for one that is nearly 1.
Vector complements(const VectorView& probs);

/// The row of rho in an information matrix, in root coordinates, for a unit move along the circle
/// (rho, sqrt(1 - rho^2)).
struct RhoInformation {
  /// With each of the component's probabilities.
  Vector cross;
  double own = 0;
  /// The size that `own` would have with complete data; 0 if nothing bears on rho.
  double scale = 0;
};

/// Adds that row to `out`, whose diagonal is already set for the probabilities.
void add_rho_information(const Layout& layout, const Vector& parameters, Index component,
                         RhoInformation row, Curvature& out);

/// The likeliest of the points that `steps` updates reach from a ladder of values of rho. The
/// likelihood of one component can have several maxima.
Vector scan_rho(const Likelihood& likelihood, const Layout& layout, int steps,
                const Execution& execution);

double cluster_count(std::span<const SizeClass> sizes);

/// A model of one component.
Model single_component(const ModelKind& kind, const VectorView& probs, double rho);

/// Refuses any method but `automatic` and `exact`, naming those that these models have.
void require_exact_method(const ModelKind& kind, InformationMethod method);

/// The expected information as a sum over every outcome, from the model's own scores.
Information information_by_enumeration(const Model& model, const ClusterSizes& sizes,
                                       const Execution& execution);

}  // namespace mixinfer
