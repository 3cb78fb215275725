// A walk along the ridge of the likelihood, in the angle whose squared sine is the parameter. The
// root of twice the loss is nearly straight in that angle, so Newton's method needs few steps.

#include "counts/inference/profile.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "counts/fitting/climber.hpp"
#include "counts/inference/matching.hpp"
#include "counts/inference/pinned_likelihood.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr double kQuarterTurn = std::numbers::pi / 2;
// A last step of Newton's method leaves about the square of this.
constexpr double kRootTolerance = 1e-3;
constexpr double kClimbTolerance = 1e-8;
constexpr double kLargestStalledScore = 1e-4;
// In radians. Longer steps can land on another ridge.
constexpr double kLongestStep = 0.15;
constexpr double kShortestCautiousStep = 0.005;
constexpr int kMaxSteps = 300;

/// A point of the profile.
struct Station {
  /// In radians from the estimate.
  double distance = 0;
  /// The root of twice the loss of log-likelihood, and its derivative in the distance.
  double root = 0;
  double slope = 0;
  bool settled = true;
  /// The square roots of the parameters.
  Vector roots;
};

class RidgeWalk {
 public:
  RidgeWalk(const Surface& surface, const Point& top, const Information& information,
            const Block& block, Index entry, int side, double quantile)
      : pinned_(surface.likelihood, block, entry),
        surface_{pinned_, surface.layout, surface.execution},
        top_loglik_(top.loglik()),
        side_(side),
        quantile_(quantile) {
    const Vector& estimate = information.model().parameters();
    inside_.roots = estimate.cwiseSqrt();
    Vector others = block.of(inside_.roots);
    others[entry - block.offset] = 0;
    angle_ = std::atan2(inside_.roots[entry], others.norm());
    edge_ = side > 0 ? kQuarterTurn - angle_ : angle_;

    // Near the estimate the ridge follows the covariances with this parameter.
    heading_ = information.solve(Vector::Unit(estimate.size(), entry), surface.execution);
    const double variance = heading_[entry];
    const double stretch = 2 * inside_.roots[entry] * others.norm();
    if (variance > 0 && stretch > 0) {
      inside_.slope = stretch / std::sqrt(variance);
      heading_ = side * stretch / (2 * variance) * heading_.cwiseQuotient(top.roots);
    } else {
      inside_.slope = std::sqrt(top.evaluation.metric[entry]);
      heading_.setZero();
    }
  }

  double end() {
    if (edge_ <= 0) return value_at(0);
    double outside = kInfinity;
    double distance = next_distance(inside_, outside);
    for (int step = 0; step < kMaxSteps; ++step) {
      Station station = visit(distance);
      const double stride = distance - inside_.distance;
      const double miss = quantile_ - station.root;
      if (miss > -kRootTolerance && stride > kShortestCautiousStep && has_jumped(station)) {
        distance -= stride / 2;
        continue;
      }
      if (std::abs(miss) < kRootTolerance * std::min(1.0, station.slope * distance) &&
          station.settled) {
        return value_at(std::min(distance + miss / station.slope, edge_));
      }
      if (miss >= 0) {
        if (distance == edge_) return value_at(edge_);
        heading_ = (station.roots - inside_.roots) / stride;
        inside_ = station;
        // The point that seemed outside was on a lower ridge.
        if (distance >= outside) outside = kInfinity;
      } else {
        if (stride <= narrow(distance) && station.settled) return value_at(distance);
        outside = distance;
      }
      distance = next_distance(station, outside);
    }
    throw NotConverged(
        "the profile likelihood could not be followed; the method \"wilson\" needs no climbing");
  }

 private:
  double value_at(double distance) const {
    if (distance >= edge_) return side_ > 0 ? 1 : 0;
    return std::pow(std::sin(angle_ + side_ * distance), 2);
  }

  static double narrow(double distance) { return 1e-5 * distance; }

  /// Newton's step where it stays in the bracket, else bisection.
  double next_distance(const Station& from, double outside) const {
    if (outside - inside_.distance <= narrow(inside_.distance)) return outside;
    const double newton =
        from.slope > 0 ? from.distance + (quantile_ - from.root) / from.slope : kInfinity;
    const double farthest = std::min(edge_, inside_.distance + kLongestStep);
    if (outside == kInfinity) return std::min(newton, farthest);
    const double margin = from.root < quantile_ ? 0.01 * (outside - inside_.distance) : 0;
    const bool bracketed = newton > inside_.distance && newton < outside - margin;
    return bracketed && outside < edge_ ? newton : (inside_.distance + outside) / 2;
  }

  /// Whether the step may have crossed a valley, beyond which the components have changed places.
  bool has_jumped(const Station& station) const {
    if (surface_.layout.components() == 1) return false;
    if (station.slope < -kRootTolerance && inside_.slope > 0) return true;
    return !std::ranges::is_sorted(
        matching_order(surface_.layout, station.roots.cwiseAbs2(), inside_.roots.cwiseAbs2()));
  }

  Station visit(double distance) {
    pinned_.pin(distance == edge_ ? (side_ > 0 ? kQuarterTurn : 0) : angle_ + side_ * distance);
    // No root is carried through 0, where a climb would be slow to leave.
    const Vector guess =
        (inside_.roots + (distance - inside_.distance) * heading_).cwiseMax(inside_.roots / 4);
    const double hopeless = top_loglik_ - 2 * quantile_ * quantile_;
    const bool converged = climber_.climb(
        surface_, pinned_.narrow(guess.cwiseAbs2()),
        {.tolerance = kClimbTolerance, .max_iterations = 2000, .em_steps = 0, .rival = hopeless});
    const Point& point = climber_.point();
    const double root = std::sqrt(2 * std::max(top_loglik_ - point.loglik(), 0.0));
    const double fall =
        -side_ * pinned_.slope(surface_.layout, point.parameters, surface_.execution);
    return {distance, root, root > 0 ? fall / root : 0,
            converged || point.loglik() < hopeless || point.scaled_score() < kLargestStalledScore,
            pinned_.widen(point.parameters).cwiseSqrt()};
  }

  PinnedLikelihood pinned_;
  Surface surface_;
  Climber climber_;
  double top_loglik_;
  int side_;
  double quantile_;
  double angle_ = 0;
  /// The distance to the edge of the space.
  double edge_ = 0;
  /// The farthest station known to lie within the interval, and how its roots change with distance.
  Station inside_;
  Vector heading_;
};

}  // namespace

double profile_end(const Surface& surface, const Point& top, const Information& information,
                   const Block& block, Index entry, int side, double quantile) {
  return RidgeWalk(surface, top, information, block, entry, side, quantile).end();
}

double profile_end_seconds(const Surface& surface) {
  constexpr double kEvaluations = 16;
  constexpr double kClimbingSecondsPerParameter = 3e-8;
  return kEvaluations * (surface.likelihood.evaluation_seconds(surface.layout) +
                         kClimbingSecondsPerParameter * static_cast<double>(surface.layout.size()));
}

}  // namespace mixinfer
