#pragma once

#include "means/weight_solver.hpp"

namespace mixinfer {

/// The best mixing among those with one mean.
struct ProfilePoint {
  double mean = 0;
  double loglik = 0;
  /// Minus the slope of the profile.
  double tilt = 0;
  MixingDistribution mixing;

  /// Along the tangent, which is exact to first order.
  double loglik_at(double other) const { return loglik - tilt * (other - mean); }
};

/// The profile log-likelihood of the mean. Its grid is refined wherever a finer one would gain.
class Profiler {
 public:
  /// Finds the maximum. `centre` and `standard_error` are rough guesses.
  Profiler(RowLikelihood likelihood, double centre, double standard_error,
           const Execution& execution);
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  const RowLikelihood& likelihood() const { return likelihood_; }
  const ProfilePoint& maximum() const { return maximum_; }
  int iterations() const { return solver_.iterations(); }

  struct End {
    double mean = 0;
    /// Within a small fraction of a standard error of `mean`.
    ProfilePoint nearby;
  };
  /// Where the profile has fallen by `drop`, above the maximum for `side` 1 and below it for -1.
  End end(double side, double drop);

  /// The profile at `mean`, starting from the last point found if that is near.
  double at(double mean);

  /// The maximum of the log-likelihood plus `tilt` times the mean.
  ProfilePoint tilted(double tilt);

 private:
  ProfilePoint current() const;
  void settle(const Pull& pull);
  bool refine_grid();
  double loglik_of_point_mass(double mean) const;

  const Execution& execution_;
  RowLikelihood likelihood_;
  LikelihoodMatrix matrix_;
  double origin_;
  double standard_error_;
  WeightSolver solver_;
  /// Searches start from the maximum on the grid, and measure falls from it so that the grid's own
  /// error cancels.
  ProfilePoint on_grid_;
  ProfilePoint maximum_;
};

}  // namespace mixinfer
