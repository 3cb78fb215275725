// One setting of a simulation study, and its replications.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "mixinfer/numeric/execution.hpp"
#include "mixinfer/numeric/random.hpp"
#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// How the analysis of one data set ended. After a failure, whatever it did not reach is NaN.
enum class Outcome {
  succeeded,
  not_converged,
  /// There is an estimate, but the information there is singular.
  not_identified,
  /// The analysis cannot take this data set, such as one with no counts.
  refused,
};

constexpr auto names(Outcome) {
  return std::to_array<std::string_view>(
      {"succeeded", "not converged", "not identified", "refused"});
}

/// What each replication of an experiment records.
struct Columns {
  /// What the estimates aim at; NaN for one that has no true value.
  Vector targets;
  /// The same parameters under the null hypothesis; empty if there is none.
  Vector null = {};
  /// The names of the statistics, and their degrees of freedom against the targets.
  std::vector<std::string> statistics = {};
  std::vector<Index> degrees = {};
  /// The names of the methods that give an interval for each parameter.
  std::vector<std::string> intervals = {};

  /// Each statistic against the targets, then each against the null if there is one.
  Index tests() const { return std::ssize(statistics) * (null.size() > 0 ? 2 : 1); }
  /// Method by method, an interval for each parameter.
  Index ends() const { return std::ssize(intervals) * targets.size(); }
  /// The numbers that one replication holds.
  Index width() const { return 2 + targets.size() + 2 * tests() + 2 * ends(); }
};

/// A row for each replication.
struct Replications {
  /// Values of `Outcome`.
  IntVector outcomes;
  Vector logliks;
  Matrix estimates;
  /// These two follow `Columns::tests`.
  Matrix statistics;
  Matrix p_values;
  /// These two follow `Columns::ends`.
  Matrix low;
  Matrix high;

  /// Rows of NaN.
  static Replications blank(const Columns& columns, Index rows);
  Index rows() const { return outcomes.size(); }
};

/// A way to simulate a data set and analyse it. Threads may share one.
class Experiment {
 public:
  virtual ~Experiment() = default;

  /// What each replication records.
  const Columns& columns() const { return columns_; }

  /// Fills one row of `out`. It fails by throwing, and what it has written by then stands.
  virtual void run(Rng& rng, Index row, Replications& out, const Execution& execution) const = 0;

  /// Throws the reason if the analysis refuses every one of a few data sets, so that a mistake in
  /// the design is an error rather than a million failures.
  void rehearse(const Execution& execution = {}) const;

 protected:
  Columns columns_;
};

/// The replications numbered from `first`. Each draws from `Rng(seed, its number)` alone, so any
/// split between calls, threads or machines gives the same rows.
Replications replicate(const Experiment& experiment, std::uint64_t seed, Index first, Index count,
                       const Execution& execution = {});

}  // namespace mixinfer
