#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

#include "means/family_model.hpp"
#include "mixinfer/means/diagnostics.hpp"
#include "mixinfer/means/local_mixture.hpp"
#include "mixinfer/means/posterior.hpp"
#include "numeric/singular.hpp"

using namespace mixinfer;
using doctest::Approx;

namespace {

Sample lifetimes(Index size) {
  Rng rng(1);
  return {sample_mixture(Family::exponential(), {Vector{{2, 20}}, Vector{{0.5, 0.5}}}, size, rng)};
}

/// A family from outside the library: failures before the first success.
struct Geometric {
  FamilyTraits traits() const {
    return {.name = "geometric",
            .variance = {.linear = 1, .quadratic = 1},
            .range = {0, kInfinity},
            .discrete = true};
  }
  double kernel(double x, double exposure, double mean) const {
    return log_survival(x, exposure, mean) - std::log1p(exposure * mean);
  }
  double constant(double /*x*/, double /*exposure*/) const { return 0; }
  double log_survival(double x, double exposure, double mean) const {
    return x > 0 ? -x * std::log1p(1 / (exposure * mean)) : 0;
  }
  double to_scale(double mean, double exposure) const {
    return 2 * std::asinh(std::sqrt(exposure * mean));
  }
  double from_scale(double z, double exposure) const {
    return z > 0 ? std::pow(std::sinh(z / 2), 2) / exposure : 0;
  }
  double draw(double mean, double exposure, Rng& rng) const {
    return std::floor(rng.exponential() / std::log1p(1 / (exposure * mean)));
  }
};

}  // namespace

TEST_CASE("with single trials, the interval for a mean is the likelihood-ratio one") {
  const auto answer = infer_mean({.values = Vector{{0, 1}}, .frequencies = Vector{{17, 3}}},
                                 Family::binomial(1), {.level = 0.9});
  CHECK(answer.estimate == Approx(0.15));
  // Student's 95% point on 19 degrees of freedom.
  CHECK(answer.cutoff == Approx(1.729133 * 1.729133 / 2));
  for (const double end : {answer.interval.low, answer.interval.high}) {
    const double fall = 3 * std::log(0.15 / end) + 17 * std::log(0.85 / (1 - end));
    CHECK(fall == Approx(answer.cutoff).epsilon(1e-4));
  }
}

TEST_CASE("the diagnostics of a mean agree with its answer") {
  const Sample sample = lifetimes(40);
  const Family family = Family::exponential();
  const MeanInference answer = infer_mean(sample, family);
  const Vector ends{{answer.interval.low, answer.interval.high}};
  for (const double loglik : profile_mean(sample, family, {}, ends).loglik) {
    CHECK(answer.loglik - loglik == Approx(answer.cutoff).epsilon(1e-3));
  }
  CHECK(mean_sensitivity(sample, family).back().interval.high > answer.interval.high);
  const Vector changes = (sample.values.mean() - sample.values.array()) / 39;
  CHECK(mean_influence(sample, family).estimate.isApprox(changes, 1e-6));
}

TEST_CASE("bad input for a mean throws the error of its kind") {
  const Family family = Family::exponential();
  CHECK_THROWS_WITH_AS(infer_mean({Vector{{1, -2}}}, family), doctest::Contains("row 2"),
                       InvalidInput);
  CHECK_THROWS_AS(infer_mean({Vector{{1, 2}}, Vector{{1, 1}}}, family), NotIdentified);
  CHECK_THROWS_WITH_AS(mean_posterior(lifetimes(30), family, {}, {.prior = MeanPrior::uniform}),
                       doctest::Contains("triangulate"), InvalidInput);
}

TEST_CASE("a mean's posterior ignores the threads and can be cancelled") {
  const auto draws = [](double size, const Execution& execution) {
    return mean_posterior(lifetimes(30), Family::exponential(), {}, {.effective_size = size},
                          execution)
        .draws;
  };
  CHECK(draws(200, {.threads = 1}) == draws(200, {.threads = 3}));
  CHECK_THROWS_AS(draws(1e6, {.monitor = [](const Progress&) { return false; }}), Cancelled);
}

TEST_CASE("the weights of components that share no row are the rows' shares") {
  const MixingWeights found = mixing_weights(Matrix{{2, 0}, {0, 5}}, Vector{{1, 3}});
  CHECK(found.weights.isApprox(Vector{{0.25, 0.75}}, 1e-8));
  CHECK(found.loglik == Approx(std::log(0.5) + 3 * std::log(3.75)));
}

TEST_CASE("a normal local mixture of order 2 has Hermite's polynomial and its boundary") {
  const auto model = [](double alpha) {
    return LocalMixture(Family::normal(1), 0, Vector{{alpha}});
  };
  const double density = std::exp(-2) / std::sqrt(2 * std::numbers::pi);
  CHECK(model(0.3).density(Vector{{2}})[0] == Approx(density * (1 + 0.3 * 3)));
  CHECK(model(0.99).inside_hard_boundary());
  CHECK_FALSE(model(1.01).inside_hard_boundary());
  CHECK(model(0.49).inside_soft_boundary({-1, 1}));
  CHECK_FALSE(model(0.51).inside_soft_boundary({-1, 1}));
}

TEST_CASE("an expansion rebuilds the integral kernel, and its hull holds a real mixing") {
  const Expansion basis =
      expand(Family::poisson(), 3, {},
             {.support = {1, 5}, .kernel = Kernel::integral, .grid = 21, .terms = 3});
  const Vector offsets = basis.means.array() - 3;
  const Matrix products = offsets * offsets.transpose() / 3;
  const Matrix rebuilt =
      basis.eigenfunctions * basis.eigenvalues.asDiagonal() * basis.eigenfunctions.transpose();
  CHECK(rebuilt.isApprox((products.array().exp() - 1 - products.array()).matrix(), 1e-12));
  const Vector alpha = basis.coefficients({Vector{{2, 3, 5}}, Vector{{0.4, 0.4, 0.2}}});
  CHECK(basis.hull().contains(alpha));
  CHECK_FALSE(basis.hull().contains(-alpha));
}

TEST_CASE("a tall matrix of low rank gets a whole orthonormal basis") {
  const Matrix rows{{1, 2, 3, 0}, {2, 4, 6, 0}, {0, 1, -1, 0}};
  TallMatrix tall(4);
  tall.append(rows.topRows(1));
  tall.append(rows.bottomRows(2));
  const auto [values, vectors] = tall.singular_system();
  CHECK(values.tail(2).isZero(1e-14));
  CHECK((vectors.transpose() * vectors).isIdentity(1e-14));
  const Matrix rebuilt = vectors * values.cwiseAbs2().asDiagonal() * vectors.transpose();
  CHECK(rebuilt.isApprox(rows.transpose() * rows, 1e-14));
}

TEST_CASE("one struct is all that a new family needs") {
  const Family added = make_family(Geometric{});
  const Family known = Family::negative_binomial(1);
  Rng rng(2);
  Sample sample{sample_mixture(added, {Vector{{1, 9}}, Vector{{0.5, 0.5}}}, 60, rng)};
  CHECK(fit_local_mixture(sample, added).loglik == Approx(fit_local_mixture(sample, known).loglik));
  const ExpansionOptions options{.support = {2, 9}};
  CHECK(expand(added, 5, sample, options)
            .eigenvalues.isApprox(expand(known, 5, sample, options).eigenvalues, 1e-10));
  sample.censored = (sample.values.array() > 12).cast<double>();
  const Interval expected = infer_mean(sample, known).interval;
  CHECK(infer_mean(sample, added).interval.low == Approx(expected.low));
  CHECK(infer_mean(sample, added).interval.high == Approx(expected.high));
}
