#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "mixinfer/numeric/execution.hpp"
#include "mixinfer/numeric/random.hpp"
#include "mixinfer/numeric/types.hpp"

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

/// `wanted`, checked; for 0, the most of 199, 999 and 9,999 that fit in `budget` seconds.
Index replications_for(Index wanted, double seconds_each, double budget);

}  // namespace mixinfer
