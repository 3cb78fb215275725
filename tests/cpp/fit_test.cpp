#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "mixinfer/counts/fit.hpp"
#include "mixinfer/counts/multinomial_mixture.hpp"
#include "mixinfer/numeric/errors.hpp"

using namespace mixinfer;
using doctest::Approx;

namespace {

/// Geissler's families of twelve children, by the number of boys.
Counts saxony_families() {
  const Vector families{{3, 24, 104, 286, 670, 1033, 1343, 1112, 829, 478, 181, 45, 7}};
  return Counts::from_successes(Vector::LinSpaced(13, 0, 12), Vector::Constant(13, 12), families);
}

}  // namespace

TEST_CASE("one component has the pooled proportions and their textbook errors") {
  const Fit one = fit(MultinomialMixture::kind(), Counts(IntMatrix{{1, 2, 7}, {9, 8, 13}}));
  CHECK(one.model.probs().row(0).isApprox(Vector{{0.25, 0.25, 0.5}}.transpose(), 1e-12));
  CHECK(standard_errors(one.information())[2] == Approx(std::sqrt(0.25 / 40)));
}

TEST_CASE("every method reaches the maximum of a flat likelihood") {
  for (const FitMethod method :
       {FitMethod::automatic, FitMethod::exact_scoring, FitMethod::hybrid, FitMethod::em}) {
    const Fit two =
        fit(MultinomialMixture::kind(), saxony_families(), {.components = 2, .method = method});
    CHECK(two.converged);
    CHECK(std::abs(two.loglik + 12492.40622) < 1e-4);
  }
}

TEST_CASE("a fit passes the truth on dense, sparse and wide tables") {
  for (const auto [rows, categories, trials] :
       {std::array<Index, 3>{3000, 6, 40}, {500, 60, 6}, {30, 200, 50}}) {
    for (const Index components : {2, 5, 9}) {
      Matrix probs = Matrix::NullaryExpr(components, categories, [](Index l, Index j) {
        return 1.1 + std::sin(static_cast<double>((l + 1) * (j + 1)));
      });
      for (auto row : probs.rowwise()) row /= row.sum();
      const MultinomialMixture truth(probs, Vector::Ones(components) / components);
      const Counts counts(truth.sample(IntVector::Constant(rows, trials)));
      const Fit found = fit(truth.kind(), counts, {.components = components, .effort = 0.05});
      CHECK(found.loglik > truth.loglik(counts));
      CHECK(found.loglik == Approx(found.model.logpmf(counts).sum()).epsilon(1e-10));
    }
  }
}

TEST_CASE("each failure has its own type") {
  const ModelKind& kind = MultinomialMixture::kind();
  const Counts counts = saxony_families();
  CHECK_THROWS_AS(Counts(IntMatrix{{1, -2}}), InvalidCell);
  CHECK_THROWS_AS(fit(kind, counts, {.components = kMaxComponents + 1}), LimitExceeded);
  CHECK_THROWS_AS(fit(kind, Counts(IntMatrix{{1, 1}, {2, 0}}), {.components = 2}).information(),
                  NotIdentified);
  const BinomialMixture far(Vector{{0.1, 0.2}}, Vector{{0.5, 0.5}});
  CHECK_THROWS_AS(fit(kind, counts, {.start = far, .max_iterations = 1}), NotConverged);
  const Execution refusing{.monitor = [](const Progress&) { return false; }};
  CHECK_THROWS_AS(fit(kind, counts, {.components = 2}, refusing), Cancelled);
}
