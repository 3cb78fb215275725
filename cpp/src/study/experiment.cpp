#include "mixinfer/study/experiment.hpp"

#include <algorithm>

#include "numeric/parallel.hpp"
#include "numeric/require.hpp"
#include "study/outcome.hpp"

namespace mixinfer {
namespace {

constexpr double kMaxCells = 1e9;
constexpr int kRehearsals = 50;
// Threads take several rows at once, so that they seldom write to the same cache line.
constexpr Index kMostRowsPerTask = 32;
constexpr Index kLeastTasks = 256;

}  // namespace

Replications Replications::blank(const Columns& columns, Index rows) {
  require(rows >= 0, "the number of replications must not be negative; got ", rows);
  require<LimitExceeded>(static_cast<double>(rows) * columns.width() <= kMaxCells, rows,
                         " replications of ", columns.width(), " numbers are past the limit of ",
                         kMaxCells, " that a study may keep; ask for its summary only");
  const auto missing = [rows](Index width) { return Matrix::Constant(rows, width, kNaN); };
  return {IntVector::Zero(rows),    Vector::Constant(rows, kNaN), missing(columns.targets.size()),
          missing(columns.tests()), missing(columns.tests()),     missing(columns.ends()),
          missing(columns.ends())};
}

void Experiment::rehearse(const Execution& execution) const {
  Replications scratch = Replications::blank(columns_, 1);
  for (int attempt = 1;; ++attempt) {
    Rng rng(0, attempt);
    const auto analysis = [&] { run(rng, 0, scratch, execution); };
    if (attempt == kRehearsals) return analysis();
    if (static_cast<Outcome>(outcome_of(analysis)) != Outcome::refused) return;
  }
}

Replications replicate(const Experiment& experiment, std::uint64_t seed, Index first, Index count,
                       const Execution& execution) {
  require(first >= 0, "the first replication must not be negative; got ", first);
  Replications out = Replications::blank(experiment.columns(), count);
  const Index rows = std::clamp(count / kLeastTasks, Index{1}, kMostRowsPerTask);
  parallel_for({(count + rows - 1) / rows}, execution, [&](Index task, const Execution& inner) {
    for (Index row = task * rows; row < std::min(count, (task + 1) * rows); ++row) {
      inner.checkpoint();
      Rng rng(seed, static_cast<std::uint64_t>(first) + row);
      out.outcomes[row] = outcome_of([&] { experiment.run(rng, row, out, inner); });
    }
  });
  return out;
}

}  // namespace mixinfer
