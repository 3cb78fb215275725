// Measures by simulation how often confidence regions hold the truth.
#include <iostream>
#include <mixinfer/mixinfer.hpp>

namespace mi = mixinfer;

int main() {
  const mi::BinomialMixture truth(mi::Vector{{0.2, 0.5}}, mi::Vector{{0.6, 0.4}});
  const mi::CountExperiment experiment(
      {.truth = truth, .sizes = {{.trials = 20, .clusters = 500}}});

  const mi::Study study = mi::study(experiment, {.replications = 2000, .seed = 1});
  const mi::Figures coverage = study.tally.coverage(0.95);
  mi::Index row = 0;
  for (const std::string& statistic : experiment.columns().statistics) {
    std::cout << statistic << ' ' << coverage.value[row] << " +- " << coverage.error[row] << '\n';
    ++row;
  }
  std::cout << study.tally.failures() << " fits failed\n";
}
