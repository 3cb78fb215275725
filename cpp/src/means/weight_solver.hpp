#pragma once

#include <vector>

#include "means/likelihood_matrix.hpp"
#include "means/simplex_program.hpp"
#include "means/weight_curvature.hpp"

namespace mixinfer {

/// A term tilt (m - target) - stiffness (m - target)^2 / 2 in the mixture's mean m, added to the
/// log-likelihood. Whatever it is, the maximum is a point of the profile likelihood of m.
struct Pull {
  double tilt = 0;
  double target = 0;
  double stiffness = 0;
};

/// Maximises the likelihood over the weights of a matrix's columns by Newton's method. Each step
/// works on the columns in use and those where the gradient peaks.
class WeightSolver {
 public:
  /// Means are measured from `origin`, to keep their digits.
  WeightSolver(const LikelihoodMatrix& matrix, double origin);

  /// Continues from the present weights until `gap()` is below `tolerance`, or rounding.
  void solve(const Pull& pull, double tolerance, const Execution& execution);

  const std::vector<Atom>& atoms() const { return atoms_; }
  MixingDistribution mixing() const;
  /// Also needed after the matrix has gained columns.
  void restart_from(const MixingDistribution& mixing);

  double loglik() const;
  double mean() const { return mean_; }
  /// Minus the slope of the profile log-likelihood at `mean()`.
  double tilt() const { return tilt_; }
  /// The objective's slope towards all weight on one column; at the maximum none is positive.
  double slack(Index column) const { return slacks_[column]; }
  /// By concavity, the objective is within this of its maximum.
  double gap() const { return *std::max_element(slacks_.begin(), slacks_.end()); }
  int iterations() const { return iterations_; }

 private:
  void cover_rows();
  void combine(const std::vector<Atom>& atoms, Vector& out) const;
  void update_density();
  void update_scores();
  bool has_plateau() const { return matrix_.plateau().size() > 0; }
  void update_slacks(const Pull& pull);
  double offset(Index column) const { return (matrix_.mean(column) - origin_) - mean_; }
  bool choose_working_set(double tolerance, double rounding);
  void build_program(double stiffness);
  bool take_step(const std::vector<double>& step, double stiffness);

  const LikelihoodMatrix& matrix_;
  double origin_;
  double observations_;
  std::vector<Atom> atoms_, working_, direction_;
  double mean_ = 0;
  double tilt_ = 0;
  /// The size of what cancels in `tilt_`, on the scale of the rounding in a score.
  double tilt_terms_ = 0;
  int iterations_ = 0;
  /// For each row: the mixture's density, the count over it, and scratch space.
  Vector density_, residual_, scratch_;
  /// For each column: the log-likelihood's derivative, and that of the whole objective.
  std::vector<double> scores_, slacks_;
  WeightCurvature curvature_;
  SimplexProgram program_;
};

}  // namespace mixinfer
