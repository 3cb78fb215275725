#include <doctest/doctest.h>

#include <cmath>

#include "mixinfer/counts/classifier.hpp"
#include "mixinfer/counts/contrasts.hpp"
#include "mixinfer/counts/diagnostics.hpp"
#include "mixinfer/counts/multinomial_mixture.hpp"

using namespace mixinfer;

namespace {

Counts two_groups() {
  const BinomialMixture truth(Vector{{0.2, 0.7}}, Vector{{0.8, 0.2}});
  return Counts(truth.sample(IntVector::Constant(200, 30)));
}

}  // namespace

TEST_CASE("select finds two groups, which fit and differ") {
  const Counts counts = two_groups();
  CHECK(overdispersion_test(counts).p_value < 1e-3);
  const Fit best = select(counts).best_fit();
  REQUIRE(best.model.name() == "multinomial-mixture");
  REQUIRE(best.model.components() == 2);
  CHECK(goodness_of_fit(best, {.replications = 99}).p_value > 0.05);
  CHECK(histogram(best.model, counts, 0).expected.sum() == doctest::Approx(200));

  const Contrast first = contrasts(best, best.information()).front();
  CHECK(first.clear);
  CHECK(first.interval.low < -0.5);
  CHECK(first.interval.high > -0.5);
}

TEST_CASE("a comparison can be cancelled") {
  const Execution refusing{.monitor = [](const Progress&) { return false; }};
  CHECK_THROWS_AS(select(two_groups(), {}, refusing), Cancelled);
}

TEST_CASE("a rule made from known models follows Bayes") {
  const Vector one = Vector::Ones(1);
  const Classifier rule({BinomialMixture(Vector{{0.2}}, one), BinomialMixture(Vector{{0.6}}, one)},
                        Vector{{3, 1}});
  const Counts rows(IntMatrix{{1, 0}, {2, 0}});
  CHECK(rule.probabilities(rows)(0, 1) == doctest::Approx(0.5));
  CHECK(rule.probabilities(rows)(1, 1) == doctest::Approx(0.75));
  // With two trials it errs on (2, 0) from the first class, and on all else from the second.
  const ErrorRate error = model_error(rule, {{2, 1}}, 200'000);
  CHECK(std::abs(error.rate - (0.75 * 0.04 + 0.25 * 0.64)) < 4 * error.standard_error);
}

TEST_CASE("a classifier is trained from labels") {
  const Counts rows(IntMatrix{{9, 1}, {8, 2}, {1, 9}, {3, 7}});
  const IntVector labels{{0, 0, 1, 1}};
  CHECK(train_classifier(rows, labels).predict(rows) == labels);
  CHECK(cross_validated_error(rows, labels).rate == 0);
  CHECK_THROWS_AS(train_classifier(rows, IntVector{{0, 0, -1, 1}}), InvalidInput);
}
