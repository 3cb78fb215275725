#pragma once

#include "mixinfer/study/experiment.hpp"

namespace mixinfer {

/// Averages over replications.
struct Figures {
  Vector value;
  /// The Monte Carlo standard error.
  Vector error;
  /// How many replications gave each; the rest failed before they could.
  Vector count;
};

/// The summary of any number of replications, in constant memory. Adding the same rows in the same
/// order gives the same bits, however they are split.
class Tally {
 public:
  /// P-values are counted in this many equal bins.
  static constexpr Index kBins = 1000;

  /// All that a tally has learned, for a checkpoint.
  struct State {
    /// Running counts, means and sums of squared deviations.
    Matrix moments;
    /// A row of bins for each test.
    IntMatrix histograms;
    /// For each `Outcome`, how often it occurred and the first row where it did, or -1.
    IntMatrix outcomes;
  };

  /// An empty tally, and one that resumes from a `state()`.
  explicit Tally(Columns columns);
  Tally(Columns columns, State state);

  /// Takes the rows in order.
  void add(const Replications& replications);

  const Columns& columns() const { return columns_; }
  const State& state() const { return state_; }
  /// How many rows were added; how many ended so; and how many did not succeed.
  Index replications() const { return state_.outcomes.col(0).sum(); }
  Index occurrences(Outcome outcome) const {
    return state_.outcomes(static_cast<Index>(outcome), 0);
  }
  Index failures() const { return replications() - occurrences(Outcome::succeeded); }

  /// For each parameter: its mean estimate, bias and root mean squared error.
  Figures mean() const;
  Figures bias() const;
  Figures rmse() const;

  // These follow `Columns::ends`.

  /// How often an interval holds its target.
  Figures interval_coverage() const;
  /// How often an interval leaves out the null's value.
  Figures interval_power() const;
  /// The mean width.
  Figures interval_width() const;

  // For each statistic. The argument must be a multiple of 1 / kBins.

  /// How often the region of this level holds the targets.
  Figures coverage(double level = 0.95) const;
  /// How often the test rejects the null; without one, how often it rejects the targets.
  Figures power(double alpha = 0.05) const;

  /// How often each test of `Columns::tests` has a p-value of at most `alpha`.
  Figures rejection_rates(double alpha) const;

 private:
  Figures means_of(Index first, Index count) const;

  Columns columns_;
  State state_;
};

/// How often each column is at most `alpha`, among the rows where it is not NaN.
Figures rejection_rates(const MatrixView& p_values, double alpha);

}  // namespace mixinfer
