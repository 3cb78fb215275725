// The likelihood of a mixture can have several ridges, and a walk follows only one. So wherever the
// walk for one parameter passes beyond the end found for another, that one walks on from there.

#include "counts/inference/profile.hpp"

#include "counts/inference/matching.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr int kRounds = 4;
// Of an end's distance from the estimate; less is within the error of the climbs.
constexpr double kLeastGain = 0.01;
// The stops of all walks take memory as the square of this.
constexpr Index kMostParametersWithStops = 2000;

/// The stop that lies farthest beyond `end`, or null.
const Vector* stop_beyond(const std::vector<Vector>& stops, const Bearing& bearing, double estimate,
                          double end) {
  const Vector* farthest = nullptr;
  double record = bearing.side * (end + kLeastGain * (end - estimate)) + kEpsilon;
  for (const Vector& stop : stops) {
    if (bearing.side * stop[bearing.entry] <= record) continue;
    record = bearing.side * stop[bearing.entry];
    farthest = &stop;
  }
  return farthest;
}

}  // namespace

Vector profile_ends(const Surface& surface, const Point& top, const Information& information,
                    std::span<const Bearing> bearings, double quantile) {
  const Model& estimate = information.model();
  const Layout& layout = surface.layout;
  const Plateau plateau{top.loglik(), quantile};
  const bool shares_stops = layout.components() > 1 && layout.size() <= kMostParametersWithStops;
  struct Task {
    Index bearing;
    /// Null for the maximum.
    const Vector* origin = nullptr;
  };
  std::vector<Task> tasks;
  for (Index i = 0; i < std::ssize(bearings); ++i) tasks.push_back({i});

  Vector ends(bearings.size());
  std::vector<Vector> stops;
  for (int round = 0; round < kRounds && !tasks.empty(); ++round) {
    std::vector<std::vector<Vector>> found(tasks.size());
    const Loop loop{std::ssize(tasks), "profiling",
                    profile_end_seconds(surface) * static_cast<double>(tasks.size())};
    parallel_for(loop, surface.execution, [&](Index t, const Execution& inner) {
      const Surface own{surface.likelihood, layout, inner};
      const Bearing& bearing = bearings[tasks[t].bearing];
      Walk walk = tasks[t].origin == nullptr
                      ? walk_from_top(own, plateau, bearing, top, information)
                      : walk_from(own, plateau, bearing, *tasks[t].origin);
      ends[tasks[t].bearing] = walk.end;
      if (shares_stops) found[t] = std::move(walk.stops);
    });

    stops.clear();
    for (std::vector<Vector>& of_one_walk : found) {
      for (Vector& stop : of_one_walk) {
        // Where components have changed places, a stop says nothing of their own parameters.
        if (is_matched(layout, stop, estimate.parameters())) stops.push_back(std::move(stop));
      }
    }
    tasks.clear();
    for (Index i = 0; i < ends.size(); ++i) {
      const double value = estimate.parameters()[bearings[i].entry];
      if (const Vector* origin = stop_beyond(stops, bearings[i], value, ends[i])) {
        tasks.push_back({i, origin});
      }
    }
  }
  return ends;
}

double profile_end_seconds(const Surface& surface) {
  constexpr double kEvaluations = 16;
  constexpr double kClimbingSecondsPerParameter = 3e-8;
  return kEvaluations * (surface.likelihood.evaluation_seconds(surface.layout) +
                         kClimbingSecondsPerParameter * static_cast<double>(surface.layout.size()));
}

}  // namespace mixinfer
