#include <doctest/doctest.h>

#include <Eigen/Cholesky>
#include <atomic>
#include <cmath>
#include <map>
#include <numbers>
#include <thread>
#include <unsupported/Eigen/SpecialFunctions>

#include "mixinfer/numeric/random.hpp"
#include "numeric/cholesky.hpp"
#include "numeric/distributions.hpp"
#include "numeric/elementary.hpp"
#include "numeric/hypergeometric.hpp"
#include "numeric/parallel.hpp"
#include "numeric/product.hpp"

using namespace mixinfer;

namespace {

Matrix random_matrix(Index rows, Index columns, Rng& rng) {
  return Matrix::NullaryExpr(rows, columns, [&] { return rng.normal(); });
}

/// The largest error of a vectorised function, relative to `floor` or the true value.
template <class Fast, class Exact>
double worst_error(const Vector& x, Fast fast, Exact exact, double floor = 0) {
  Vector y(x.size());
  vectorized([&] {
    for (Index i = 0; i < x.size(); ++i) y[i] = fast(x[i]);
  });
  const Vector truth = x.unaryExpr(exact);
  return ((y - truth).array() / truth.array().abs().max(floor)).abs().maxCoeff();
}

}  // namespace

TEST_CASE("elementary functions match the standard library") {
  const Vector line = Vector::LinSpaced(20000, -700, 700);
  const Vector wide = line.array().exp();
  const Vector moderate = (line / 30).array().exp();
#define WORST(x, name, exact, floor) \
  worst_error(x, [](double v) { return simd::name(v); }, [](double v) { return exact; }, floor)
  CHECK(WORST(line, exp, std::exp(v), 0) < 5e-16);
  CHECK(WORST(line / 500, expm1, std::expm1(v), 0) < 1e-15);
  CHECK(WORST(wide, log, std::log(v), 0) < 5e-16);
  CHECK(WORST(wide, log1p, std::log1p(v), 0) < 5e-16);
  CHECK(WORST(moderate, log_gamma, std::lgamma(v), 1) < 3e-14);
  CHECK(WORST(moderate, digamma, Eigen::numext::digamma(v), 1) < 1e-14);
  CHECK(WORST(moderate, trigamma, Eigen::numext::zeta(2.0, v), 0) < 1e-14);
  CHECK(simd::exp(-kInfinity) == 0);
  CHECK(simd::log(0) == -kInfinity);
}

TEST_CASE("products and Cholesky factors match Eigen's at awkward sizes") {
  Rng rng(1);
  for (const Index size : {1, 2, 7, 24, 25, 61, 131, 499}) {
    const Matrix a = random_matrix(size + 3, size, rng);
    const Matrix b = random_matrix(size, 2 * size + 1, rng);
    CHECK(product(a, b).isApprox(a.lazyProduct(b)));
    const Matrix square = cross_product(a, a);
    CHECK(square.isApprox(a.transpose().lazyProduct(a)));
    const Cholesky factor(square);
    CHECK(product(factor.inverse(), square).isIdentity(1e-9));
    CHECK(factor.inverse() == Cholesky(square, {.threads = 1}).inverse({.threads = 1}));
    CHECK(factor.inverse_diagonal().isApprox(factor.inverse().diagonal()));
    const Matrix whitened = factor.whitened(square);
    CHECK(cross_product(whitened, whitened).isApprox(square, 1e-9));
    CHECK(factor.solve(square.col(0)).isApprox(Vector::Unit(size, 0), 1e-9));
    CHECK(factor.log_determinant() == doctest::Approx(square.ldlt().vectorD().array().log().sum()));
    CHECK_FALSE(Cholesky(-square).positive_definite());
  }
}

TEST_CASE("quantiles match published tables") {
  CHECK(chi_squared_quantile(0.95, 5) == doctest::Approx(11.070497693516351).epsilon(1e-12));
  CHECK(student_quantile(0.975, 1) == doctest::Approx(std::tan(0.475 * std::numbers::pi)));
  CHECK(student_quantile(0.975, 29) == doctest::Approx(2.045229642132703).epsilon(1e-11));
  CHECK(student_quantile(0.975, 2000.001) ==
        doctest::Approx(student_quantile(0.975, 2000)).epsilon(1e-9));
}

TEST_CASE("variates have the right mean and variance") {
  Rng rng(2);
  const auto check = [](auto draw, double mean, double variance) {
    const Index n = 100000;
    const Vector x = Vector::NullaryExpr(n, [&] { return static_cast<double>(draw()) - mean; });
    CHECK(std::abs(x.mean()) < 4 * std::sqrt(variance / n));
    CHECK(x.squaredNorm() / n / variance == doctest::Approx(1).epsilon(0.03));
  };
  check([&] { return rng.normal(); }, 0, 1);
  check([&] { return rng.gamma(0.4); }, 0.4, 0.4);
  check([&] { return rng.poisson(3); }, 3, 3);
  check([&] { return rng.poisson(40); }, 40, 40);
  check([&] { return rng.binomial(20, 0.8); }, 16, 3.2);
  check([&] { return rng.binomial(1'000'000'000'000, 0.3); }, 3e11, 2.1e11);
}

TEST_CASE("hypergeometric variates pass Pearson's test in small, lopsided and huge urns") {
  constexpr int kDraws = 200000;
  const std::vector<std::array<double, 3>> urns{
      {1, 1, 1},     {3, 9, 5},        {9, 3, 10},      {2, 5000, 900},  {40, 60, 50},
      {900, 7, 500}, {3e4, 7e4, 1000}, {5, 1e12, 3e11}, {1e12, 2e12, 4}, {4e9, 6e9, 1e7}};
  Rng rng(3);
  for (const auto& urn : urns) {
    const auto [good, bad, draws] = urn;
    std::map<double, double> seen;
    for (int i = 0; i < kDraws; ++i) ++seen[draw_hypergeometric(good, bad, draws, rng)];
    const double low = std::max({0.0, draws - bad, seen.begin()->first - 2000});
    const double high = std::min({good, draws, seen.rbegin()->first + 2000});
    Vector logs = Vector::Zero(static_cast<Index>(high - low) + 1);
    for (Index i = 1; i < logs.size(); ++i) {
      const double x = low + static_cast<double>(i);
      logs[i] = logs[i - 1] + std::log((good - x + 1) * (draws - x + 1) / (x * (bad - draws + x)));
    }
    Vector expected = (logs.array() - logs.maxCoeff()).exp();
    expected *= kDraws / expected.sum();
    double statistic = 0, cells = 0, wanted = 0, got = 0, left = kDraws;
    for (Index i = 0; i < expected.size(); ++i) {
      wanted += expected[i];
      left -= expected[i];
      got += seen[low + static_cast<double>(i)];
      if (i + 1 < expected.size() && (wanted < std::max(10.0, left / 50) || left < 10)) continue;
      statistic += (got - wanted) * (got - wanted) / wanted;
      ++cells;
      wanted = got = 0;
    }
    CAPTURE(urn[0]);
    CHECK(chi_squared_survival(statistic, std::max(1.0, cells - 1)) > 1e-4);
  }
}

TEST_CASE("a parallel loop runs each task once, and stops on failure or cancellation") {
  std::atomic<Index> sum = 0;
  parallel_for({.tasks = 100}, {.threads = 3}, [&](Index task, const Execution&) { sum += task; });
  CHECK(sum == 4950);

  const auto fail = [](Index, const Execution&) { throw InvalidInput("bad"); };
  CHECK_THROWS_AS(parallel_for({.tasks = 9}, {.threads = 3}, fail), InvalidInput);

  const auto spin = [](Index, const Execution& inner) {
    while (true) inner.checkpoint();
  };
  const auto caller = std::this_thread::get_id();
  int calls = 0;
  const Execution impatient{3, [&](const Progress&) {
                              CHECK(std::this_thread::get_id() == caller);
                              return ++calls < 3;
                            }};
  CHECK_THROWS_AS(parallel_for({.tasks = 9}, impatient, spin), Cancelled);
}
