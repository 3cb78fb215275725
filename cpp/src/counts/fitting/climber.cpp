#include "counts/fitting/climber.hpp"

#include <algorithm>
#include <cmath>

namespace mixinfer {
namespace {

// In radians. A quarter turn crosses a whole simplex.
constexpr double kLongestStep = 0.5;
constexpr double kLeastShareOfGain = 1e-4;
constexpr int kMaxShortenings = 25;

}  // namespace

bool Climber::climb(const Surface& surface, const VectorView& start, const Goal& goal) {
  point_.move_to(surface, start);
  seconds_per_evaluation_ = surface.likelihood.evaluation_seconds(surface.layout) +
                            1e-9 * (100 + 12 * static_cast<double>(surface.layout.size()));
  seconds_ = seconds_per_evaluation_;
  trace_.assign(1, point_.loglik());
  curvature_.reset();
  while (std::ssize(trace_) <= std::min(goal.em_steps, goal.max_iterations) &&
         point_.scaled_score() > 1 && take_em_step(surface)) {
    trace_.push_back(point_.loglik());
  }

  // Paying for the observed information whenever as much has gone on evaluations is never worse
  // than twice the better of always and never.
  const double refresh_seconds = CurvatureModel::refresh_seconds(surface);
  double refreshed_at = 0;
  while (!is_outrun_by(goal.rival) && !(goal.is_settled && goal.is_settled(point_))) {
    surface.execution.checkpoint({"fitting", static_cast<double>(trace_.size())});
    const double score = point_.scaled_score();
    if (score > goal.tolerance && seconds_ - refreshed_at >= refresh_seconds &&
        seconds_to_finish(goal.tolerance) > 2 * refresh_seconds) {
      curvature_.refresh(surface, point_);
      refreshed_at = seconds_ += refresh_seconds;
    }
    curvature_.find_step(surface.layout, point_, step_);
    const double gain = step_.dot(point_.slope);
    // Where the surface is flat to rounding, the gain that the curvature promises may never come.
    const bool level = score <= goal.tolerance &&
                       (gain <= goal.tolerance || has_stalled(goal.tolerance + point_.noise()));
    if (!level && std::ssize(trace_) > goal.max_iterations) return false;

    if (level || !(search_line(surface, gain) || search_afresh(surface))) {
      curvature_.reset();
      if (!lift_false_zeros(surface, point_, trial_) && (level || !take_em_step(surface))) {
        return score <= std::max(goal.tolerance, point_.noise());
      }
    }
    trace_.push_back(point_.loglik());
  }
  return false;
}

/// On a flat ridge, what was learnt of the curvature can point a step the wrong way.
bool Climber::search_afresh(const Surface& surface) {
  curvature_.reset();
  curvature_.find_step(surface.layout, point_, step_);
  return search_line(surface, step_.dot(point_.slope));
}

bool Climber::take_em_step(const Surface& surface) {
  surface.execution.checkpoint();
  trial_.move_to_em_step(surface, point_);
  seconds_ += seconds_per_evaluation_;
  if (!(trial_.loglik() > point_.loglik() + point_.noise())) return false;
  std::swap(point_, trial_);
  return true;
}

void Climber::try_step(const Surface& surface, double length, Point& trial) {
  trial.roots = point_.roots + length * step_;
  trial.evaluate_at_roots(surface);
  seconds_ += seconds_per_evaluation_;
}

bool Climber::search_line(const Surface& surface, double gain) {
  if (!(gain > 0)) return false;
  double longest = kInfinity;
  for (const Block& block : surface.layout.blocks()) {
    longest = std::min(longest, kLongestStep / block.of(step_).norm());
  }
  double length = std::min(1.0, longest);
  for (int trial = 0;; ++trial) {
    if (trial == kMaxShortenings) return false;
    try_step(surface, length, trial_);
    const double rise = trial_.loglik() - point_.loglik();
    if (rise > std::max(kLeastShareOfGain * length * gain, point_.noise())) break;
    // Where rounding hides the rise, the slope still shows it.
    if (std::abs(rise) <= point_.noise() && std::abs(step_.dot(trial_.slope)) < 0.9 * gain) break;
    if (std::abs(rise) <= point_.noise() && step_.dot(trial_.slope) > 0) {
      if (trial > 0 || length >= longest) return false;
      break;
    }
    const double top_of_parabola = length * gain / (2 * (length * gain - rise));
    length *= top_of_parabola > 0.1 ? std::min(top_of_parabola, 0.5) : 0.1;
    longest = length;
  }
  // Near a saddle the surface is straight or bends upward, and the step should grow.
  while (length < longest && step_.dot(trial_.slope) > 0.9 * gain) {
    length = std::min(4 * length, longest);
    try_step(surface, length, further_);
    if (!(further_.loglik() >= trial_.loglik() - point_.noise())) break;
    std::swap(trial_, further_);
  }
  curvature_.learn(point_, trial_);
  std::swap(point_, trial_);
  return true;
}

/// Were the gains to go on shrinking as they lately have.
double Climber::seconds_to_finish(double tolerance) const {
  constexpr Index kWindow = 5;
  if (std::ssize(trace_) <= 2 * kWindow) return kInfinity;
  const auto end = trace_.end() - 1;
  const double recent = std::max(end[0] - end[-kWindow], point_.noise());
  const double shrinkage = std::log((end[-kWindow] - end[-2 * kWindow]) / recent);
  if (!(shrinkage > 0)) return kInfinity;
  return seconds_per_evaluation_ * kWindow * std::log(point_.scaled_score() / tolerance) /
         shrinkage;
}

bool Climber::has_stalled(double least_rise) const {
  constexpr Index kWindow = 10;
  return std::ssize(trace_) > kWindow && trace_.back() - trace_.end()[-1 - kWindow] <= least_rise;
}

bool Climber::is_outrun_by(double rival) const {
  constexpr Index kWindow = 3;
  constexpr double kWindowsAllowed = 10;
  if (std::ssize(trace_) <= 2 * kWindow) return false;
  const double recent = trace_.back() - trace_[trace_.size() - 1 - kWindow];
  return trace_.back() + kWindowsAllowed * recent < rival;
}

}  // namespace mixinfer
