#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "mixinfer/counts/counts.hpp"
#include "mixinfer/numeric/random.hpp"

namespace mixinfer {

struct Simulation {
  Index replications = 0;
  /// It stops early once this many replications have reached the observed statistic.
  Index enough = 0;
  std::uint64_t seed = 0;
  std::string_view stage = {};
  /// A rough time for one replication.
  double seconds = kInfinity;
};

struct SimulatedTail {
  double p_value = 1;
  std::vector<double> simulated = {};
};

/// The sequential Monte Carlo p-value of Besag and Clifford (1991), which is exact however early it
/// stops. A replication that gives NaN counts against rejection.
SimulatedTail simulate_tail(double observed, const Simulation& simulation,
                            const Execution& execution,
                            const std::function<double(Rng&, const Execution&)>& statistic);

/// Whether `value` is at least `observed`, up to rounding, or is NaN.
bool reaches(double value, double observed);

/// A simulation cannot draw part of a cluster.
void require_whole_frequencies(const Counts& counts);

/// `wanted`, checked; for 0, the most of 199, 999 and 9,999 that fit in `budget` seconds.
Index replications_for(Index wanted, double seconds_each, double budget);

}  // namespace mixinfer
