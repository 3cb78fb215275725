#include "mixinfer/counts/information.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "counts/curvature.hpp"
#include "mixinfer/counts/multinomial_mixture.hpp"
#include "mixinfer/numeric/random.hpp"

namespace mixinfer {
namespace {

/// With a zero in the first category of one component and in the last of another.
Model random_mixture(Index components, Index categories, Rng& rng) {
  Matrix probs(components, categories);
  for (double& entry : probs.reshaped()) entry = rng.gamma(3);
  probs(0, 0) = probs(1, categories - 1) = 0;
  for (auto row : probs.rowwise()) row /= row.sum();
  return MultinomialMixture(probs,
                            Vector::Constant(components, 1 / static_cast<double>(components)));
}

/// Outer products of both signs, some short and some long.
Curvature random_structure(Index size, double negative_weight, Rng& rng) {
  Curvature curvature{Vector(size)};
  for (double& entry : curvature.diagonal) entry = 1 + rng.exponential();
  for (int outer = 0; outer < 40; ++outer) {
    SparseVector vector;
    for (Index i = 0; i < size; ++i) {
      if (rng.uniform() < (i % 4 == 0 ? 0.5 : 0.03)) vector.push_back({i, rng.normal()});
    }
    curvature.add_outer(outer % 3 == 0 ? 2 : -negative_weight, vector);
  }
  return curvature;
}

Curvature made_dense(const Curvature& structured) {
  const Index size = structured.diagonal.size();
  Curvature dense{structured.diagonal, Matrix::Zero(size, size)};
  for (const auto& [weight, vector] : structured.outers) dense.add_outer(weight, vector);
  return dense;
}

TEST_CASE("a structured information inverts as the dense one does") {
  Rng rng(1);
  const Model model = random_mixture(3, 60, rng);
  const Curvature curvature = random_structure(model.layout().size(), 0.01, rng);
  const Information structured(model, curvature, InformationMethod::observed);
  const Information dense(model, made_dense(curvature), InformationMethod::observed);

  Vector gradient(model.layout().size());
  for (double& entry : gradient) entry = rng.normal();
  const Vector step = structured.solve(gradient);
  CHECK(step.isApprox(dense.solve(gradient), 1e-12));
  CHECK(structured.variances().isApprox(dense.variances(), 1e-12));
  CHECK(structured.variances()[0] == 0);
  CHECK(structured.log_determinant() == doctest::Approx(dense.log_determinant()).epsilon(1e-13));

  // A scoring step stays on the simplices, and its squared length is its gain.
  for (const Block& block : model.layout().blocks()) CHECK(std::abs(block.of(step).sum()) < 1e-14);
  const Vector in_theta = model.layout().theta(step);
  CHECK(structured.quadratic_form(in_theta) == doctest::Approx(step.dot(gradient)).epsilon(1e-12));
  CHECK(model.layout().theta(dense.variances()).isApprox(dense.inverse().diagonal(), 1e-12));
}

TEST_CASE("an indefinite information is refused, dense or not") {
  Rng rng(2);
  const Model model = random_mixture(3, 60, rng);
  const Curvature curvature = random_structure(model.layout().size(), 1, rng);
  for (const Curvature& form : {curvature, made_dense(curvature)}) {
    const Information information(model, form, InformationMethod::observed);
    CHECK_FALSE(information.identified());
    CHECK_THROWS_AS(information.variances(), NotIdentified);
  }
}

TEST_CASE("an eigenvalue within the error is not trusted") {
  const BinomialMixture model(Vector::Constant(1, 0.5), Vector::Ones(1));
  const Curvature curvature{Vector::Ones(3), Matrix::Identity(3, 3) * (1e-5 - 1)};
  CHECK(Information(model, curvature, InformationMethod::spectral, 1e-7).identified());
  CHECK_FALSE(Information(model, curvature, InformationMethod::spectral, 1e-4).identified());
}

TEST_CASE("every route can be cancelled") {
  Rng rng(3);
  const Model model = random_mixture(3, 6, rng);
  const Execution cancelled{.monitor = [](const Progress&) { return false; }};
  for (const auto method : {InformationMethod::enumerate, InformationMethod::spectral,
                            InformationMethod::monte_carlo}) {
    CHECK_THROWS_AS(model.information(30, {method}, cancelled), Cancelled);
  }
}

TEST_CASE("the routes agree on unequal clusters with zeros") {
  Rng rng(4);
  const Model model = random_mixture(4, 5, rng);
  const ClusterSizes sizes{{1, 3}, {2, 1}, {9, 2.5}, {24, 4}};
  const Vector exact = model.information(sizes, {InformationMethod::enumerate}).variances();
  const Information spectral = model.information(sizes, {InformationMethod::spectral, 1e-6});
  const Information sampled = model.information(sizes, {InformationMethod::monte_carlo, 0.01});
  CHECK(spectral.variances().isApprox(exact, 2 * spectral.relative_error()));
  CHECK(sampled.variances().isApprox(exact, 8 * sampled.relative_error()));
}

}  // namespace
}  // namespace mixinfer
