// A walk along the ridge of the likelihood, in the angle whose squared sine is the parameter. The
// root of twice the loss is nearly straight in that angle, so Newton's method needs few steps.

#include "counts/inference/ridge_walk.hpp"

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
constexpr double kShortestStep = 1e-12;
constexpr int kMaxSteps = 300;

/// A point of the profile.
struct Station {
  /// In radians from the origin.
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
  RidgeWalk(const Surface& surface, const Plateau& plateau, const Bearing& bearing,
            const Vector& origin)
      : pinned_(surface.likelihood, *bearing.block, bearing.entry),
        surface_{pinned_, surface.layout, surface.execution},
        top_loglik_(plateau.top_loglik),
        quantile_(plateau.quantile),
        entry_(bearing.entry),
        side_(bearing.side),
        inside_{.roots = origin.cwiseSqrt()},
        heading_(Vector::Zero(origin.size())) {
    Vector others = bearing.block->of(inside_.roots);
    others[entry_ - bearing.block->offset] = 0;
    angle_ = std::atan2(inside_.roots[entry_], others.norm());
    edge_ = side_ > 0 ? std::atan2(others.norm(), inside_.roots[entry_]) : angle_;
  }

  /// Near the maximum, the ridge follows the covariances with this parameter.
  void aim_by(const Point& top, const Information& information) {
    const Vector covariances =
        information.solve(Vector::Unit(heading_.size(), entry_), surface_.execution);
    const double variance = covariances[entry_];
    const double stretch = std::sin(2 * std::min(angle_, edge_));
    if (variance > 0 && stretch > 0) {
      inside_.slope = stretch / std::sqrt(variance);
      heading_ = side_ * stretch / (2 * variance) * covariances.cwiseQuotient(top.roots);
    } else {
      inside_.slope = std::sqrt(top.evaluation.metric[entry_]);
    }
  }

  /// Climbs to the ridge above an origin that is no maximum.
  void find_ridge() { inside_ = visit(0); }

  Walk walk() {
    if (inside_.root >= quantile_) return {};
    return {end(), std::move(stops_)};
  }

 private:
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
      if (miss > -kRootTolerance) stops_.emplace_back(station.roots.cwiseAbs2());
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

  double value_at(double distance) const {
    if (distance >= edge_) return side_ > 0 ? 1 : 0;
    return std::pow(std::sin(angle_ + side_ * distance), 2);
  }

  static double narrow(double distance) { return 1e-5 * distance + kShortestStep; }

  /// Newton's step where it stays in the bracket, else bisection.
  double next_distance(const Station& from, double outside) const {
    if (outside - inside_.distance <= narrow(inside_.distance)) return outside;
    const double newton =
        from.slope > 0 ? from.distance + (quantile_ - from.root) / from.slope : kInfinity;
    const double farthest = std::min(edge_, inside_.distance + kLongestStep);
    if (outside == kInfinity) {
      return std::min(std::max(newton, from.distance + kShortestStep), farthest);
    }
    const double margin = from.root < quantile_ ? 0.01 * (outside - inside_.distance) : 0;
    const bool bracketed = newton > inside_.distance && newton < outside - margin;
    return bracketed && outside < edge_ ? newton : (inside_.distance + outside) / 2;
  }

  /// Whether the step may have crossed a valley, beyond which the components have changed places.
  bool has_jumped(const Station& station) const {
    if (surface_.layout.components() == 1) return false;
    if (station.slope < -kRootTolerance && inside_.slope > 0) return true;
    return !is_matched(surface_.layout, station.roots.cwiseAbs2(), inside_.roots.cwiseAbs2());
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
  double quantile_;
  Index entry_;
  int side_;
  double angle_ = 0;
  /// The distance to the edge of the space.
  double edge_ = 0;
  /// The farthest station known to lie within the interval, and how its roots change with distance.
  Station inside_;
  Vector heading_;
  std::vector<Vector> stops_;
};

}  // namespace

Walk walk_from_top(const Surface& surface, const Plateau& plateau, const Bearing& bearing,
                   const Point& top, const Information& information) {
  RidgeWalk walker(surface, plateau, bearing, information.model().parameters());
  walker.aim_by(top, information);
  return walker.walk();
}

Walk walk_from(const Surface& surface, const Plateau& plateau, const Bearing& bearing,
               const Vector& parameters) {
  RidgeWalk walker(surface, plateau, bearing, parameters);
  walker.find_ridge();
  return walker.walk();
}

}  // namespace mixinfer
