#include "mixinfer/study/study.hpp"

#include <algorithm>

#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kCellsPerPiece = 1 << 20;
constexpr Index kLeastRowsPerPiece = 64;

}  // namespace

Study study(const Experiment& experiment, const StudyOptions& options, const Execution& execution) {
  const Index total = options.replications;
  require(total >= 1, "replications must be at least 1; got ", total);
  experiment.rehearse(execution);
  Study result{Tally(experiment.columns()), {}};
  const Index piece = options.summary_only ? std::max(kCellsPerPiece / experiment.columns().width(),
                                                      kLeastRowsPerPiece)
                                           : total;
  for (Index done = 0; done < total; done += piece) {
    const Index count = std::min(piece, total - done);
    const Execution overall{execution.threads, [&](const Progress& inner) {
                              const double share = inner.total > 0 ? inner.done / inner.total : 0;
                              const double now = static_cast<double>(done) + share * count;
                              execution.checkpoint({"study", now, static_cast<double>(total)});
                              return true;
                            }};
    Replications rows = replicate(experiment, options.seed, options.first + done, count, overall);
    result.tally.add(rows);
    if (!options.summary_only) result.replications = std::move(rows);
  }
  return result;
}

}  // namespace mixinfer
