// Estimates a mean when the population is an unknown mixture of exponentials.
#include <iostream>
#include <mixinfer/mixinfer.hpp>

namespace mi = mixinfer;

int main() {
  const mi::Sample hours{
      .values = mi::Vector{{0.4, 1.1, 1.9, 2.5, 3.2, 4.8, 7.5, 12, 12, 26, 41, 63}},
      // The ninth unit was still working after 12 hours.
      .censored = mi::Vector{{0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0}},
  };
  const mi::Family family = mi::Family::exponential();

  const mi::MeanInference answer = mi::infer_mean(hours, family, {.level = 0.9});
  const auto [low, high] = answer.interval;
  std::cout << "mean " << answer.estimate << ", from " << low << " to " << high << '\n';
  std::cout << "assuming no mean above " << answer.support.high << '\n';

  const mi::MeanPosterior posterior = mi::mean_posterior(hours, family, {}, {.seed = 1});
  std::cout << "posterior median " << posterior.median << '\n';
}
