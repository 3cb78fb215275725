#pragma once

#include <memory>
#include <optional>

#include "mixinfer/counts/model.hpp"

namespace mixinfer {

struct Curvature;

/// The most parameters for which a dense matrix is formed.
inline constexpr Index kMaxDenseParameters = 5000;
/// The most outcomes, over all cluster sizes, that enumeration will visit. Past 32 parameters
/// the limit falls with the square of their number.
inline constexpr double kMaxOutcomes = 1e10;

/// An information matrix at a model. Copies are cheap, and threads may share one.
///
/// A parameter on the boundary is held fixed: it has no variance, and the rest keep theirs.
/// Whatever needs the inverse throws `NotIdentified` where the matrix is singular.
class Information {
 public:
  /// For the routes; users get one from `Model::information` or `Fit::information`.
  Information(Model model, Curvature curvature, InformationMethod method, double error = 0,
              std::optional<double> relative_error = std::nullopt);

  /// Where the matrix was taken.
  const Model& model() const;
  /// The route that ran; never `automatic`.
  InformationMethod method() const;
  /// A bound on the error of any entry of `matrix()`, on the scale where the approximate
  /// information has a unit diagonal. For Monte Carlo, the largest standard error on that scale.
  /// The approximate route is exact for the matrix that it stands for, so its error is 0.
  double error() const;
  /// What that error can do to a standard error, relative to its size; infinite where the model is
  /// not identified. For Monte Carlo, an estimate of the largest such effect.
  double relative_error(const Execution& execution = {}) const;

  /// In theta, and infinite in any direction that moves a parameter off the boundary. Enumeration
  /// alone gives the one-sided limit there, which can be finite.
  Matrix matrix(const Execution& execution = {}) const;
  /// In theta, with a row of zeros for a parameter on the boundary.
  Matrix inverse(const Execution& execution = {}) const;
  /// In theta, less the parameters on the boundary.
  double log_determinant(const Execution& execution = {}) const;
  /// d' I d for a difference d in theta.
  double quadratic_form(const VectorView& difference) const;

  // These follow `Model::parameters()`, and form no dense matrix where the information has none.

  /// Whether the matrix can be told from a singular one.
  bool identified(const Execution& execution = {}) const;
  /// Of each parameter as it is stored, so of rho^2 for rho; 0 on the boundary.
  Vector variances(const Execution& execution = {}) const;
  /// Of the functions whose gradients are the rows, by the delta method.
  Vector variances_along(const MatrixView& gradients, const Execution& execution = {}) const;
  /// The covariance of the parameters times `gradient`: a step of Fisher scoring.
  Vector solve(const VectorView& gradient, const Execution& execution = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// The squared distance of a from b, relative to b: tr[(a - b)'(a - b)] / tr[b'b].
double trace_distance(const MatrixView& a, const MatrixView& b);

}  // namespace mixinfer
