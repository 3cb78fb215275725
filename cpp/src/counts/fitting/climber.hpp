#pragma once

#include <vector>

#include "counts/fitting/curvature_model.hpp"

namespace mixinfer {

struct Goal {
  double tolerance = 1e-10;
  Index max_iterations = 100'000;
  /// EM comes first for at most this many steps, since it tolerates a poor start.
  Index em_steps = 3;
  /// The climb gives up once it is plainly too slow to pass this log-likelihood.
  double rival = -kInfinity;
  /// It also ends where this says that the outcome is known.
  std::function<bool(const Point&)> is_settled = nullptr;
};

/// Climbs to a local maximum. One climber serves many climbs.
class Climber {
 public:
  /// Returns whether it converged. The blocks of `start` need not sum to 1.
  bool climb(const Surface& surface, const VectorView& start, const Goal& goal);

  /// Where the last climb ended.
  const Point& point() const { return point_; }
  /// The log-likelihood at its start and after each step.
  const std::vector<double>& trace() const { return trace_; }
  /// Its time by the model of cost.
  double seconds() const { return seconds_; }

 private:
  bool take_em_step(const Surface& surface);
  bool search_line(const Surface& surface, double gain);
  bool search_afresh(const Surface& surface);
  bool has_stalled(double least_rise) const;
  bool is_outrun_by(double rival) const;
  double seconds_to_finish(double tolerance) const;
  void try_step(const Surface& surface, double length, Point& trial);

  Point point_;
  Point trial_;
  Point further_;
  Vector step_;
  CurvatureModel curvature_;
  std::vector<double> trace_;
  double seconds_ = 0;
  double seconds_per_evaluation_ = 0;
};

}  // namespace mixinfer
