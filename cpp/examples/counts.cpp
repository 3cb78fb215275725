// Fits a mixture to counts, with standard errors, intervals, a test and a choice of model.
#include <iostream>
#include <mixinfer/mixinfer.hpp>
#include <vector>

namespace mi = mixinfer;

int main() {
  const mi::MultinomialMixture truth(mi::Matrix{{0.6, 0.3, 0.1}, {0.2, 0.3, 0.5}},
                                     mi::Vector{{0.7, 0.3}});
  // 500 clusters of 20 trials, a row for each.
  const mi::Counts counts(truth.sample(mi::IntVector::Constant(500, 20)));

  const mi::Fit fit = mi::fit(mi::MultinomialMixture::kind(), counts, {.components = 2});
  std::cout << "probabilities\n" << fit.model.probs() << '\n';
  std::cout << "weights " << fit.model.weights().transpose() << '\n';

  const mi::Vector errors = mi::standard_errors(fit.information());
  const mi::Intervals intervals = mi::confidence_intervals(fit, {.level = 0.9});
  const mi::Block& weights = fit.model.layout().weights();
  std::cout << "standard errors of the weights " << weights.of(errors).transpose() << '\n';
  std::cout << "their lower limits " << weights.of(intervals.low).transpose() << '\n';

  const auto test = mi::test_model(fit, truth, {.statistic = mi::Statistic::wald});
  std::cout << "p-value of the truth " << test.p_value << '\n';

  const mi::Selection choice = mi::select(counts, {.criterion = mi::Criterion::bic});
  const mi::Model& best = choice.best_fit().model;
  std::cout << "best: " << best.name() << " of " << best.components() << '\n';

  const std::vector<std::int64_t> cells = {12, 6, 2, 3, 7, 10};
  const Eigen::Map<const mi::IntMatrix> rows(cells.data(), 2, 3);
  std::cout << "memberships\n" << fit.model.memberships(rows) << '\n';

  try {
    const mi::Counts wrong(mi::IntMatrix{{4, 1}, {2, -3}});
  } catch (const mi::InvalidCell& error) {
    std::cout << "row " << error.row << ", column " << error.column << ": " << error.problem
              << '\n';
  }
}
