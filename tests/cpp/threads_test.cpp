// Calls from several threads of a host. The thread sanitizer checks what the assertions cannot.
#include <doctest/doctest.h>

#include <atomic>
#include <future>
#include <latch>
#include <thread>
#include <vector>

#include "mixinfer/mixinfer.hpp"

using namespace mixinfer;

namespace {

using Job = std::function<Matrix(const Execution&)>;

/// Four threads run `job` at once, before anything has filled a cache that they share. Each must
/// get the bits that one thread gets alone.
void check_from_many_threads(const Job& job) {
  constexpr int kHosts = 4;
  std::latch start(kHosts);
  std::vector<std::future<Matrix>> results;
  for (int host = 0; host < kHosts; ++host) {
    results.push_back(std::async(std::launch::async, [&, host] {
      start.arrive_and_wait();
      return job({.threads = 1 + host % 3});
    }));
  }
  for (const auto& result : results) result.wait();
  const Matrix alone = job({.threads = 1});
  REQUIRE(alone.allFinite());
  for (auto& result : results) CHECK(result.get() == alone);
}

Model two_multinomials() {
  return MultinomialMixture(Matrix{{0.6, 0.3, 0.1}, {0.2, 0.3, 0.5}}, Vector{{0.7, 0.3}});
}

Counts draw_clusters(const Model& model) {
  return Counts(model.sample(IntVector::Constant(300, 20)));
}

}  // namespace

TEST_CASE("host threads share counts, models and fits") {
  const Vector probs{{0.5, 0.3, 0.2}};
  const Model mixture = DirichletMultinomialMixture(two_multinomials().probs(), Vector{{0.2, 0.2}},
                                                    Vector{{0.6, 0.4}});
  for (const Model& truth : std::vector<Model>{two_multinomials(), DirichletMultinomial(probs, 0.3),
                                               RandomClumped(probs, 0.3), mixture}) {
    CAPTURE(truth.name());
    const Counts counts = draw_clusters(truth);
    const FitOptions options{.components = truth.components()};
    check_from_many_threads([&](const Execution& run) {
      return fit(truth.kind(), counts, options, run).model.theta();
    });

    const Fit fitted = fit(truth.kind(), counts, options);
    check_from_many_threads(
        [&](const Execution& run) { return confidence_intervals(fitted, {}, run).low; });
    check_from_many_threads(
        [&](const Execution& run) { return bootstrap(fitted, {.replications = 10}, run); });
  }
}

TEST_CASE("host threads share an information matrix") {
  for (const auto method : {InformationMethod::enumerate, InformationMethod::spectral,
                            InformationMethod::monte_carlo}) {
    const InformationOptions options{.method = method, .tolerance = 0.01};
    check_from_many_threads([&](const Execution& run) {
      return two_multinomials().information(20, options, run).matrix();
    });
    const Information shared = two_multinomials().information(20, options);
    check_from_many_threads([&](const Execution& run) { return shared.inverse(run); });
  }
}

TEST_CASE("host threads select and check models") {
  const Counts counts = draw_clusters(two_multinomials());
  check_from_many_threads([&](const Execution& run) {
    const Fit best = select(counts, {.components = {1, 2}}, run).best_fit();
    return Vector{{best.loglik, goodness_of_fit(best, {.replications = 19}, run).statistic,
                   overdispersion_test(counts, {}, run).statistic}};
  });
}

TEST_CASE("host threads share a sample and a family") {
  const Sample sample{.values = Vector{{0, 0, 1, 1, 2, 3, 3, 5, 8, 14}}};
  for (const Family& family : {Family::poisson(), Family::normal(2)}) {
    check_from_many_threads([&](const Execution& run) {
      const Interval interval = infer_mean(sample, family, {}, run).interval;
      const double median = mean_posterior(sample, family, {}, {.effective_size = 200}, run).median;
      return Vector{{interval.low, interval.high, median}};
    });
  }
}

TEST_CASE("host threads share an experiment") {
  const CountExperiment experiment({.truth = two_multinomials(), .sizes = {{20, 300}}});
  check_from_many_threads([&](const Execution& run) {
    return study(experiment, {.replications = 100}, run).replications.estimates;
  });
}

TEST_CASE("another thread cancels a call, whose monitor runs on the calling thread alone") {
  const CountExperiment experiment({.truth = two_multinomials(), .sizes = {{20, 300}}});
  std::atomic<bool> wanted = true;
  std::atomic<bool> under_way = false;
  std::atomic<bool> strayed = false;
  auto running = std::async(std::launch::async, [&] {
    const auto monitor = [&, caller = std::this_thread::get_id()](const Progress& progress) {
      if (std::this_thread::get_id() != caller) strayed = true;
      if (progress.done > 0) under_way = true;
      return wanted.load();
    };
    study(experiment, {.replications = 100'000'000, .summary_only = true}, {3, monitor});
  });
  while (!under_way &&
         running.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
  }
  wanted = false;
  CHECK_THROWS_AS(running.get(), Cancelled);
  CHECK_FALSE(strayed);
}

TEST_CASE("an exception of the monitor reaches the caller as it is") {
  struct HostError {};
  const Execution execution{2, [](const Progress&) -> bool { throw HostError(); }};
  const Counts counts = draw_clusters(two_multinomials());
  CHECK_THROWS_AS(select(counts, {}, execution), HostError);
}
