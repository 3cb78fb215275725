// Calls the library from several threads, and cancels a call.
#include <atomic>
#include <future>
#include <iostream>
#include <mixinfer/mixinfer.hpp>
#include <vector>

namespace mi = mixinfer;

namespace {

void fit_side_by_side(const mi::Counts& counts) {
  std::vector<std::future<mi::Fit>> fits;
  for (const mi::Index components : {1, 2, 3}) {
    fits.push_back(std::async(std::launch::async, [&counts, components] {
      const mi::FitOptions options{.components = components};
      return mi::fit(mi::MultinomialMixture::kind(), counts, options, {.threads = 1});
    }));
  }
  for (auto& fit : fits) std::cout << "BIC " << fit.get().bic() << '\n';
}

void cancel_a_study(const mi::Experiment& experiment) {
  std::atomic<bool> wanted = true;
  const mi::Execution execution{
      .threads = 2,
      .monitor = [&](const mi::Progress&) { return wanted.load(); },
  };
  auto running = std::async(std::launch::async, [&] {
    return mi::study(experiment, {.replications = 100'000'000, .summary_only = true}, execution);
  });

  wanted = false;
  try {
    running.get();
  } catch (const mi::Cancelled&) {
    std::cout << "the study was cancelled\n";
  }
}

}  // namespace

int main() {
  const mi::BinomialMixture truth(mi::Vector{{0.2, 0.5}}, mi::Vector{{0.6, 0.4}});
  fit_side_by_side(mi::Counts(truth.sample(mi::IntVector::Constant(500, 20))));
  cancel_a_study(mi::CountExperiment({.truth = truth, .sizes = {{.trials = 20, .clusters = 500}}}));
}
