#include "mixinfer/study/study.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "mixinfer/counts/bootstrap.hpp"
#include "mixinfer/counts/multinomial_mixture.hpp"
#include "mixinfer/counts/planning.hpp"
#include "mixinfer/counts/region.hpp"
#include "mixinfer/study/batch.hpp"

using namespace mixinfer;

namespace {

constexpr double kCritical = 3.841458820694124;  // of chi-squared on one degree, at 95%

BinomialMixture coin(double chance) { return {Vector{{chance}}, Vector::Ones(1)}; }

CountExperiment poster_experiment() {
  const BinomialMixture truth(Vector{{1. / 7, 1. / 3, 2. / 3}}, Vector{{1. / 6, 2. / 6, 3. / 6}});
  return CountExperiment({.truth = truth, .sizes = {{20, 500}}});
}

/// Estimates the mean of one uniform variate, and fails where that is below a quarter.
class Unreliable final : public Experiment {
 public:
  Unreliable() { columns_.targets = Vector::Constant(1, 0.5); }

  void run(Rng& rng, Index row, Replications& out, const Execution& /*execution*/) const override {
    const double value = rng.uniform();
    if (value < 0.25) throw NotConverged("too small");
    out.estimates(row, 0) = value;
  }
};

}  // namespace

TEST_CASE("inference for one proportion is the classical one") {
  const Fit result = fit(MultinomialMixture::kind(), Counts(IntMatrix{{30, 70}}));
  const auto loss = [](double p) {
    return 2 * (30 * std::log(0.3 / p) + 70 * std::log(0.7 / (1 - p)));
  };
  const auto statistic = [&](Statistic which) {
    return test_model(result, coin(0.5), {.statistic = which}).statistic;
  };
  CHECK(statistic(Statistic::likelihood_ratio) == doctest::Approx(loss(0.5)));
  CHECK(statistic(Statistic::score) == doctest::Approx(16));
  CHECK(statistic(Statistic::wald) == doctest::Approx(0.04 / 0.0021));

  const Intervals intervals = confidence_intervals(result);
  CHECK(loss(intervals.low[0]) == doctest::Approx(kCritical));
  CHECK(loss(intervals.high[0]) == doctest::Approx(kCritical));

  const ConfidenceRegion region(result);
  CHECK(std::exp(region.log_volume()) == doctest::Approx(2 * std::sqrt(kCritical * 0.0021)));
  CHECK(region.contains(coin(0.38)));
  CHECK_FALSE(region.contains(coin(0.4)));
  CHECK_THROWS_AS(ConfidenceRegion(result, coin(0.5).information(100)), InvalidInput);

  const Derived log_odds = delta_method(result.information(), [](const Model& model) {
    return Vector{{std::log(model.probs()(0, 0) / model.probs()(0, 1))}};
  });
  CHECK(log_odds.covariance(0, 0) == doctest::Approx(1. / 30 + 1. / 70));
  const double deviation = column_deviations(bootstrap(result, {.replications = 4000}))[0];
  CHECK(std::abs(deviation / std::sqrt(0.0021) - 1) < 0.05);
  // (1.95996 + 0.84162)^2 * 0.21 / 0.05^2 = 659.3
  CHECK(Planner(coin(0.3), {{.trials = 1}}).effect(coin(0.35)).clusters_for(0.8) == 660);
}

TEST_CASE("the binomial study has its known coverage") {
  const Study result = study(poster_experiment(), {.replications = 4000, .summary_only = true});
  const Vector known{{0.911, 0.370, 0.948}};
  const Figures coverage = result.tally.coverage(0.95);
  CHECK(((coverage.value - known).array().abs() < 5 * coverage.error.array()).all());
  CHECK(result.replications.rows() == 0);
}

TEST_CASE("pieces of a study add up to the same bits") {
  const CountExperiment experiment = poster_experiment();
  const Study whole = study(experiment, {.replications = 300, .seed = 5}, {.threads = 1});
  Tally first(experiment.columns());
  first.add(replicate(experiment, 5, 0, 77, {.threads = 3}));
  Tally resumed(experiment.columns(), first.state());
  const Replications rest = replicate(experiment, 5, 77, 223, {.threads = 2});
  resumed.add(rest);
  CHECK(rest.estimates == whole.replications.estimates.bottomRows(223));
  CHECK(resumed.state().moments == whole.tally.state().moments);
  CHECK(resumed.state().histograms == whole.tally.state().histograms);
}

TEST_CASE("failures of one's own experiment are counted") {
  const Tally tally = study(Unreliable(), {.replications = 1000}).tally;
  Index failures = 0;
  for (std::uint64_t i = 0; i < 1000; ++i) failures += Rng(0, i).uniform() < 0.25 ? 1 : 0;
  CHECK(tally.occurrences(Outcome::not_converged) == failures);
  const Figures bias = tally.bias();
  CHECK(bias.count[0] == static_cast<double>(1000 - failures));
  CHECK(std::abs(bias.value[0] - 0.125) < 4 * bias.error[0]);
}

TEST_CASE("a study reports its progress and can be cancelled") {
  const Execution halfway{.monitor = [](const Progress& progress) {
    return progress.stage != "study" || progress.done < progress.total / 2;
  }};
  CHECK_THROWS_AS(study(poster_experiment(), {.replications = 2000}, halfway), Cancelled);
}

TEST_CASE("a batch fits each set alone") {
  const IntMatrix stacked{{1, 3}, {1, 5}, {0, 0}, {0, 0}, {9, 1}, {0, 0}};
  const Batch batch = fit_many(MultinomialMixture::kind(), stacked, 3);
  CHECK(batch.parameters(0, 0) == doctest::Approx(0.2));
  CHECK(static_cast<Outcome>(batch.outcomes[1]) == Outcome::refused);
  CHECK(batch.standard_errors(2, 0) == doctest::Approx(std::sqrt(0.009)));
}
