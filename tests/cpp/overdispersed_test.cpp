#include <doctest/doctest.h>

#include <cmath>

#include "mixinfer/counts/dirichlet_multinomial.hpp"
#include "mixinfer/counts/fit.hpp"
#include "mixinfer/counts/random_clumped.hpp"

using namespace mixinfer;
using doctest::Approx;

namespace {

const Vector kProbs{{0.2, 0.3, 0.5}};

}  // namespace

TEST_CASE("a beta-binomial with a flat prior makes every count equally likely") {
  const DirichletMultinomial model(Vector{{0.5, 0.5}}, std::sqrt(1.0 / 3));
  const Counts counts(IntMatrix{{0, 40}, {7, 33}, {20, 20}});
  for (const double value : model.logpmf(counts)) CHECK(value == Approx(-std::log(41)));
}

TEST_CASE("with two trials, the two overdispersed models are the same") {
  const DirichletMultinomial dirichlet(kProbs, 0.4);
  const RandomClumped clumped(kProbs, 0.4);
  const Counts counts(IntMatrix{{2, 0, 0}, {1, 1, 0}, {0, 1, 1}, {0, 0, 2}});
  CHECK(dirichlet.logpmf(counts).isApprox(clumped.logpmf(counts), 1e-13));
  CHECK(dirichlet.information(2).matrix().isApprox(clumped.information(2).matrix(), 1e-10));
}

TEST_CASE("each overdispersed model recovers its parameters") {
  const DirichletMultinomialMixture mixture(Matrix{{0.8, 0.1, 0.1}, {0.1, 0.2, 0.7}},
                                            Vector{{0.1, 0.3}}, Vector{{0.7, 0.3}});
  for (const Model& truth : std::initializer_list<Model>{DirichletMultinomial(kProbs, 0.3),
                                                         RandomClumped(kProbs, 0.3), mixture}) {
    CHECK(&model_kind(truth.name()) == &truth.kind());
    const Counts counts(truth.sample(IntVector::Constant(2000, 30), 1));
    const Fit result = fit(truth.kind(), counts, {.components = truth.components()});
    CHECK(result.converged);
    // Far beyond the upper percentiles of chi-squared on at most 7 degrees of freedom.
    CHECK(result.information().quadratic_form(result.model.theta() - truth.theta()) < 25);
  }
}

TEST_CASE("the random-clumped information ignores the threads and can be cancelled") {
  const RandomClumped model(Vector::Constant(20, 0.05), 0.1);
  CHECK(model.information(50, {}, {.threads = 1}).matrix() ==
        model.information(50, {}, {.threads = 3}).matrix());
  const Execution cancel{.monitor = [](const Progress&) { return false; }};
  CHECK_THROWS_AS(model.information(50, {}, cancel), Cancelled);
}
