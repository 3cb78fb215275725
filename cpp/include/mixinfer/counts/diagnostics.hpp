#pragma once

#include <vector>

#include "mixinfer/counts/fit.hpp"

namespace mixinfer {

/// What a residual is measured against.
enum class ResidualKind {
  /// Against the whole model.
  marginal,
  /// Against each row's most probable component.
  component,
};

constexpr auto names(ResidualKind) {
  return std::to_array<std::string_view>({"marginal", "component"});
}

/// Pearson residuals: each count less its mean, over its standard deviation.
Matrix residuals(const Model& model, const CountsView& counts,
                 ResidualKind kind = ResidualKind::marginal, const Execution& execution = {});

/// How many clusters have each count of one category, and how many the model expects.
struct Histogram {
  /// Where clusters differ in size, the bins hold the category's share of the trials.
  bool of_shares = false;
  /// One more than there are bins. The two outer bins take in the model's tails.
  Vector edges;
  Vector observed;
  Vector expected;
  /// `expected`, split into a row for each component.
  Matrix by_component;
  /// 0 where `expected` is an exact sum. Past some millions of outcomes it is estimated from this
  /// many draws.
  Index draws = 0;
};

/// With `bins` 0, small clusters of one size get a bin for each count.
Histogram histogram(const Model& model, const Counts& counts, Index category, Index bins = 0,
                    const Execution& execution = {});

/// For a test whose p-value is simulated.
struct SimulationOptions {
  /// 0 takes more where they are cheap.
  Index replications = 0;
  std::uint64_t seed = 0;
};

/// One way in which a model can miss the data.
enum class Aspect {
  /// The deviance between the observed and expected histograms of the commonest categories.
  frequencies,
  /// The mean squared Pearson residual; too little counts as well as too much.
  spread,
  /// The squared errors in the correlations of the commonest categories, where there are over two.
  correlation,
};

constexpr auto names(Aspect) {
  return std::to_array<std::string_view>({"frequencies", "spread", "correlation"});
}

/// What `goodness_of_fit` finds.
struct GoodnessOfFit {
  /// The test of one aspect alone.
  struct Check {
    Aspect aspect = Aspect::frequencies;
    double statistic = 0;
    /// The mean of the statistic over the bootstrap samples.
    double expected = 0;
    double p_value = 1;
  };

  std::vector<Check> checks;
  /// The least of their p-values, and the same for each bootstrap sample.
  double statistic = 1;
  std::vector<double> simulated;
  /// Allows for there being several checks.
  double p_value = 1;
};

/// A parametric bootstrap: each sample is drawn from the fit, refitted and checked as the data are.
GoodnessOfFit goodness_of_fit(const Fit& fit, const SimulationOptions& options = {},
                              const Execution& execution = {});

/// Where the p-value of an overdispersion test came from.
enum class TailMethod {
  /// Trials dealt to the clusters at random, which is exact at any sample size.
  permutation,
  /// Cantelli's bound, where it is already below what the permutations could show.
  bound,
  /// A gamma distribution with three matched moments, for a sample so large that the statistic is
  /// all but normal.
  moments,
  /// The margins of the table fix the statistic, so there is nothing to test.
  none,
};

constexpr auto names(TailMethod) {
  return std::to_array<std::string_view>({"permutation", "bound", "moments", "none"});
}

/// What `overdispersion_test` finds.
struct OverdispersionTest {
  /// The score for rho^2 at 0, less its mean and over its standard deviation given the margins.
  double statistic = kNaN;
  double p_value = kNaN;
  TailMethod method = TailMethod::none;
  /// The statistic of each permutation.
  std::vector<double> simulated = {};
  /// Pearson's chi-squared over its degrees of freedom: the variance over a multinomial's.
  double variance_ratio = kNaN;
};

/// Tests one multinomial against any model with more spread. The test is one-sided and conditions
/// on the margins of the table, so neither the boundary at rho = 0 nor a small sample harms it.
OverdispersionTest overdispersion_test(const Counts& counts, const SimulationOptions& options = {},
                                       const Execution& execution = {});

}  // namespace mixinfer
