#include "counts/questions/simulated_tail.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {

bool reaches(double value, double observed) {
  return !(value < observed - 1e-9 * (1 + std::abs(observed)));
}

void require_whole_frequencies(const Counts& counts) {
  for (Index i = 0; i < counts.rows(); ++i) {
    const double frequency = counts.frequencies()[i];
    require(frequency == std::floor(frequency), "the test needs whole frequencies; frequencies[", i,
            "] is ", frequency);
  }
}

Index replications_for(Index wanted, double seconds_each, double budget) {
  constexpr Index kMaxReplications = 10'000'000;
  require(wanted >= 0 && wanted <= kMaxReplications, "replications must lie between 1 and ",
          kMaxReplications, "; got ", wanted);
  if (wanted > 0) return wanted;
  for (const Index replications : {9999, 999}) {
    if (static_cast<double>(replications) * seconds_each <= budget) return replications;
  }
  return 199;
}

SimulatedTail simulate_tail(double observed, const Simulation& simulation,
                            const Execution& execution,
                            const std::function<double(Rng&, const Execution&)>& statistic) {
  SimulatedTail tail;
  Index done = 0;
  Index reached = 0;
  Execution quiet{.threads = execution.threads};
  if (execution.monitor) {
    quiet.monitor = [&](const Progress& batch) {
      return execution.monitor({simulation.stage, static_cast<double>(done) + batch.done,
                                static_cast<double>(simulation.replications)});
    };
  }
  while (done < simulation.replications) {
    const Index batch =
        std::min(simulation.replications - done, std::max(simulation.enough - reached, done / 2));
    tail.simulated.resize(done + batch);
    const Loop loop{batch, simulation.stage, static_cast<double>(batch) * simulation.seconds};
    parallel_for(loop, quiet, [&](Index i, const Execution& inner) {
      Rng rng(simulation.seed, done + i);
      tail.simulated[done + i] = statistic(rng, inner);
    });
    while (done < std::ssize(tail.simulated)) {
      reached += reaches(tail.simulated[done++], observed) ? 1 : 0;
      if (reached < simulation.enough) continue;
      tail.simulated.resize(done);
      tail.p_value = static_cast<double>(reached) / static_cast<double>(done);
      return tail;
    }
  }
  tail.p_value = static_cast<double>(reached + 1) / static_cast<double>(done + 1);
  return tail;
}

}  // namespace mixinfer
