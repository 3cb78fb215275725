#include <cmath>

#include "counts/questions/permutation.hpp"
#include "counts/questions/simulated_tail.hpp"
#include "mixinfer/counts/diagnostics.hpp"
#include "numeric/distributions.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// Sums of a symmetric matrix over pairs of distinct trials, which is constant within groups of
/// trials and 0 between them. The statistic is the inner product of two such, one of them permuted,
/// so these give its exact moments (Mantel 1967).
class PairSums {
 public:
  explicit PairSums(double trials) : n_(trials) {}

  void add_groups(double count, double size, double entry) {
    const double row_sum = (size - 1) * entry;
    const double added = count * size;
    const double shift = row_sum - mean_row_;
    seen_ += added;
    mean_row_ += shift * added / seen_;
    row_scatter_ += added * shift * (row_sum - mean_row_);
    squares_ += added * row_sum * entry;
  }

  double total() const { return n_ * mean_row_; }

  static double mean(const PairSums& a, const PairSums& b) {
    return a.total() * b.total() / (a.n_ * (a.n_ - 1));
  }
  static double variance(const PairSums& a, const PairSums& b) {
    const double n = a.n_;
    const double of_rows = 4 * a.row_scatter_ * b.row_scatter_ / ((n - 1) * (n - 2) * (n - 2));
    return of_rows + (n > 3 ? 2 * a.interaction() * b.interaction() / (n * (n - 3)) : 0);
  }

 private:
  /// The sum of squares that is left when the mean and the effects of the rows are taken out.
  double interaction() const {
    return squares_ - 2 * row_scatter_ / (n_ - 2) - total() * mean_row_ / (n_ - 1);
  }

  double n_;
  double seen_ = 0;
  double mean_row_ = 0;
  double row_scatter_ = 0;
  double squares_ = 0;
};

/// Of the score, for multinomial clusters with the pooled probabilities.
double skewness(const Table& table) {
  double pairs = 0;
  double triples = 0;
  for (const SizeClass size : table.sizes) {
    const auto m = static_cast<double>(size.trials);
    pairs += size.clusters * m * (m - 1);
    triples += size.clusters * m * (m - 1) * (m - 2);
  }
  const double trials = table.column_totals.sum();
  double k = 0;
  double reciprocals = 0;
  for (const double total : table.column_totals) {
    if (total == 0) continue;
    ++k;
    reciprocals += trials / total;
  }
  return (8 * triples * (k - 1) + 4 * pairs * (reciprocals - 3 * k + 2)) /
         std::pow(2 * pairs * (k - 1), 1.5);
}

double skewed_tail(double z, double skew) {
  constexpr double kNoSkew = 1e-3;
  if (skew < kNoSkew) return normal_cdf(-z);
  const double shape = 4 / (skew * skew);
  return gamma_survival(std::max(shape + z * std::sqrt(shape), 0.0), shape);
}

double pearson_ratio(const Counts& counts) {
  const Table& table = counts.table();
  const double trials = table.column_totals.sum();
  double sum = 0;
  for (Index i = 0; i < table.rows(); ++i) {
    if (table.frequency[i] == 0) continue;
    double unseen = trials;
    for (const Cell cell : table.row(i)) {
      const double mean = table.total[i] * table.column_totals[cell.column] / trials;
      sum += table.frequency[i] * (cell.count - mean) * (cell.count - mean) / mean;
      unseen -= table.column_totals[cell.column];
    }
    sum += table.frequency[i] * table.total[i] * unseen / trials;
  }
  return sum / ((table.clusters - 1) * static_cast<double>(counts.used_categories() - 1));
}

}  // namespace

OverdispersionTest overdispersion_test(const Counts& counts, const SimulationOptions& options,
                                       const Execution& execution) {
  const Table& table = counts.table();
  require(table.clusters > 0, "there is nothing to test: no row holds a count above 0");
  require_whole_frequencies(counts);
  const Permutations permute(table);
  const Index replications = replications_for(options.replications, permute.seconds(), 0.25);
  if (table.clusters < 2 || counts.used_categories() < 2) return {};

  const double trials = table.column_totals.sum();
  PairSums clusters(trials);
  PairSums categories(trials);
  for (const SizeClass size : table.sizes) {
    clusters.add_groups(size.clusters, static_cast<double>(size.trials), 1);
  }
  for (const double total : table.column_totals) {
    if (total > 0) categories.add_groups(1, total, 1 / total);
  }
  const double mean = PairSums::mean(clusters, categories);
  const double deviation = std::sqrt(PairSums::variance(clusters, categories));
  if (!(deviation > 0)) return {};
  const double z = (matching_pairs(table) - mean) / deviation;
  OverdispersionTest test{.statistic = z, .variance_ratio = pearson_ratio(counts)};

  // The error of the gamma distribution is of the order of the squared skewness.
  constexpr double kSmallSkewness = 0.05;
  constexpr double kManyTrials = 2e4;
  const double cantelli = z > 0 ? 1 / (1 + z * z) : 1;
  if (options.replications == 0 && trials >= kManyTrials && skewness(table) < kSmallSkewness) {
    test.method = TailMethod::moments;
    test.p_value = skewed_tail(z, skewness(table));
  } else if (options.replications == 0 &&
             cantelli * static_cast<double>(std::min<Index>(replications, 999) + 1) < 1) {
    test.method = TailMethod::bound;
    test.p_value = cantelli;
  } else {
    const Simulation simulation{
        .replications = replications,
        .enough = options.replications > 0 ? replications + 1 : (replications + 1) / 10,
        .seed = options.seed,
        .stage = "permutations",
        .seconds = permute.seconds()};
    SimulatedTail tail = simulate_tail(
        z, simulation, execution,
        [&](Rng& rng, const Execution& inner) { return (permute(rng, inner) - mean) / deviation; });
    test.method = TailMethod::permutation;
    test.p_value = tail.p_value;
    test.simulated = std::move(tail.simulated);
  }
  return test;
}

}  // namespace mixinfer
