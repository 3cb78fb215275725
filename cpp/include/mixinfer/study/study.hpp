// Simulation studies.
//
//     const BinomialMixture truth(probs, weights);
//     const CountExperiment experiment({.truth = truth, .sizes = {{20, 500}}});
//     const Study result = study(experiment, {.replications = 1'000'000});
//     const Figures coverage = result.tally.coverage(0.95);
#pragma once

#include "mixinfer/study/count_experiment.hpp"
#include "mixinfer/study/mean_experiment.hpp"
#include "mixinfer/study/tally.hpp"

namespace mixinfer {

/// Which replications to run, and what to keep of them.
struct StudyOptions {
  Index replications = 1000;
  std::uint64_t seed = 0;
  /// The number of the first replication.
  Index first = 0;
  /// Keeps the tally alone, in constant memory.
  bool summary_only = false;
};

/// What `study` finds.
struct Study {
  Tally tally;
  /// Empty for a summary only.
  Replications replications;
};

/// To checkpoint or distribute a study, call `replicate` for its pieces and add them to a `Tally`
/// in order, which is all that this does.
Study study(const Experiment& experiment, const StudyOptions& options = {},
            const Execution& execution = {});

}  // namespace mixinfer
