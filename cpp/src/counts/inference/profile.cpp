// A likelihood can have several ridges, and a walk follows only one. So wherever the walk for one
// parameter passes beyond the end found for another, that one walks on from there.

#include "counts/inference/profile.hpp"

#include <algorithm>

#include "counts/inference/matching.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr int kRounds = 4;
// Of an end's distance from the estimate; less is within the error of the climbs.
constexpr double kLeastGain = 0.01;
// The stops of all walks take memory as the square of this.
constexpr Index kMostParametersWithStops = 2000;
constexpr Index kProbes = 3;

struct Departure {
  Index bearing;
  /// Empty for the maximum.
  Vector origin = {};
};

/// The ends found so far.
class Frontier {
 public:
  Frontier(const Model& estimate, std::span<const Bearing> bearings)
      : estimate_(estimate), bearings_(bearings), ends_(bearings.size()) {
    for (Index i = 0; i < ends_.size(); ++i) ends_[i] = estimate.parameters()[bearings[i].entry];
  }

  const Vector& ends() const { return ends_; }

  void extend(Index i, double end) {
    if (bearings_[i].side * (end - ends_[i]) > 0) ends_[i] = end;
  }

  /// For each end, the stop that lies farthest beyond it, if any does.
  std::vector<Departure> stops_beyond(const std::vector<Walk>& walks) const {
    std::vector<const Vector*> stops;
    for (const Walk& walk : walks) {
      for (const Vector& stop : walk.stops) {
        // Where components have changed places, a stop says nothing of their own parameters.
        if (is_matched(estimate_.layout(), stop, estimate_.parameters())) stops.push_back(&stop);
      }
    }
    std::vector<Departure> departures;
    for (Index i = 0; i < ends_.size() && !stops.empty(); ++i) {
      const Bearing& bearing = bearings_[i];
      const auto reach = [&](const Vector* stop) { return bearing.side * (*stop)[bearing.entry]; };
      const Vector* farthest = std::ranges::max(stops, {}, reach);
      if (reach(farthest) > bearing.side * just_beyond(i) + kEpsilon) {
        departures.push_back({i, *farthest});
      }
    }
    return departures;
  }

  /// Data that cannot rule out rho = 0 may have a second ridge at a large rho, which no walk of a
  /// probability meets. So each tries its end again from a few stops of rho's own walk.
  /// `walks` are those from the maximum, in the order of the bearings.
  void add_probes(const std::vector<Walk>& walks, std::vector<Departure>& departures) const {
    const Index upper = ends_.size() - 1;
    if (bearings_[upper].block->field.kind != FieldKind::root || ends_[upper - 1] > 0) return;
    const std::vector<Vector>& stops = walks[upper].stops;
    const Index stride = (std::ssize(stops) + kProbes - 1) / kProbes;
    for (Index i = 0; i < upper - 1; ++i) {
      const double value = just_beyond(i);
      if (value <= 0 || value >= 1) continue;
      for (Index stop = std::ssize(stops) - 1; stop >= 0; stop -= stride) {
        departures.push_back({i, moved_to(value, bearings_[i], stops[stop])});
      }
    }
  }

 private:
  double just_beyond(Index i) const {
    return ends_[i] + kLeastGain * (ends_[i] - estimate_.parameters()[bearings_[i].entry]);
  }

  static Vector moved_to(double value, const Bearing& bearing, const Vector& origin) {
    Vector moved = floored(origin);
    moved[bearing.entry] = 0;
    bearing.block->of(moved) *= (1 - value) / bearing.block->of(moved).sum();
    moved[bearing.entry] = value;
    return moved;
  }

  const Model& estimate_;
  std::span<const Bearing> bearings_;
  Vector ends_;
};

}  // namespace

Vector profile_ends(const Surface& surface, const Point& top, const Information& information,
                    std::span<const Bearing> bearings, double quantile) {
  const Layout& layout = surface.layout;
  const Plateau plateau{top.loglik(), quantile};
  Frontier frontier(information.model(), bearings);
  std::vector<Departure> departures(bearings.size());
  for (Index i = 0; i < std::ssize(bearings); ++i) departures[i].bearing = i;

  for (int round = 0; round < kRounds && !departures.empty(); ++round) {
    std::vector<Walk> walks(departures.size());
    const Loop loop{std::ssize(walks), "profiling",
                    profile_end_seconds(surface) * static_cast<double>(walks.size())};
    parallel_for(loop, surface.execution, [&](Index t, const Execution& inner) {
      const Surface own{surface.likelihood, layout, inner};
      const Bearing& bearing = bearings[departures[t].bearing];
      walks[t] = round == 0 ? walk_from_top(own, plateau, bearing, top, information)
                            : walk_from(own, plateau, bearing, departures[t].origin);
      if (layout.size() > kMostParametersWithStops) walks[t].stops.clear();
    });
    for (std::size_t t = 0; t < walks.size(); ++t) {
      if (walks[t].end) frontier.extend(departures[t].bearing, *walks[t].end);
    }
    departures = frontier.stops_beyond(walks);
    if (round == 0 && layout.components() == 1) frontier.add_probes(walks, departures);
  }
  return frontier.ends();
}

double profile_end_seconds(const Surface& surface) {
  constexpr double kEvaluations = 16;
  constexpr double kClimbingSecondsPerParameter = 3e-8;
  return kEvaluations * (surface.likelihood.evaluation_seconds(surface.layout) +
                         kClimbingSecondsPerParameter * static_cast<double>(surface.layout.size()));
}

}  // namespace mixinfer
