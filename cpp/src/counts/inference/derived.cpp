// Functions of the parameters: their covariance, intervals and Wald tests.

#include <cmath>

#include "mixinfer/counts/hypotheses.hpp"
#include "mixinfer/counts/intervals.hpp"
#include "numeric/distributions.hpp"
#include "numeric/eigenvalues.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

// Near the cube root of the rounding error, which balances that against truncation.
constexpr double kRelativeStep = 1e-5;
// Of the correlations. Central differences leave noise well below this.
constexpr double kLeastEigenvalue = 1e-10;
// Of a standard error.
constexpr double kContradiction = 1e-3;

void require_function_count(Index count) {
  require(count >= 1, "there must be at least one function of the parameters");
  require<LimitExceeded>(count <= kMaxDenseParameters, "there may be at most ", kMaxDenseParameters,
                         " functions of the parameters; got ", count);
}

/// `gradients` has a row for each function, which follows `Model::parameters()`.
Matrix covariance_of(const Information& information, const Matrix& gradients,
                     const Execution& execution) {
  Matrix solved(gradients.cols(), gradients.rows());
  for (Index i = 0; i < gradients.rows(); ++i) {
    execution.checkpoint();
    solved.col(i) = information.solve(gradients.row(i).transpose(), execution);
  }
  Matrix covariance = product(gradients, solved);
  mirror_lower(covariance);
  return covariance;
}

}  // namespace

Matrix Derived::intervals(double level) const {
  require_level(level);
  const Vector reach = -normal_quantile((1 - level) / 2) * standard_errors();
  Matrix ends(estimate.size(), 2);
  ends << estimate - reach, estimate + reach;
  return ends;
}

ChiSquaredTest Derived::test(const VectorView& values) const {
  require(values.size() == estimate.size() && values.allFinite(),
          "value must hold a finite number for each of the ", estimate.size(), " function(s)");
  const Vector errors = standard_errors();
  for (Index i = 0; i < errors.size(); ++i) {
    require(errors[i] > 0, "function ", i,
            " has no variance, so it has no Wald test: it is constant, or depends only on "
            "estimates on the boundary");
  }
  const Vector scale = errors.cwiseInverse();
  const Vector gaps = scale.cwiseProduct(estimate - values);
  const SymmetricEigen axes = symmetric_eigen(scale.asDiagonal() * covariance * scale.asDiagonal());
  ChiSquaredTest result;
  for (Index i = 0; i < gaps.size(); ++i) {
    const double along = axes.vectors.col(i).dot(gaps);
    if (axes.values[i] > kLeastEigenvalue) {
      result.statistic += along * along / axes.values[i];
      ++result.degrees;
    } else {
      require(std::abs(along) < kContradiction,
              "some of the functions follow from the others, and their values contradict that");
    }
  }
  result.p_value = chi_squared_survival(result.statistic, static_cast<double>(result.degrees));
  return result;
}

Derived linear_functions(const Information& information, const MatrixView& contrasts,
                         const Execution& execution) {
  const Model& model = information.model();
  const Layout& layout = model.layout();
  require(contrasts.cols() == layout.theta_size() && contrasts.allFinite(),
          "each contrast must hold a finite number for each of the ", layout.theta_size(),
          " entries of theta; got ", contrasts.cols());
  require_function_count(contrasts.rows());
  Matrix gradients = Matrix::Zero(contrasts.rows(), layout.size());
  const std::vector<Index> entries = theta_entries(layout);
  for (Index i = 0; i < contrasts.cols(); ++i) gradients.col(entries[i]) = contrasts.col(i);
  for (const Block& block : layout.blocks()) {
    const double stored = model.parameters()[block.offset];
    if (block.field.kind != FieldKind::root || stored == 0) continue;
    gradients.col(block.offset) /= 2 * std::sqrt(stored);
  }
  return {contrasts.lazyProduct(model.theta()), covariance_of(information, gradients, execution)};
}

Derived delta_method(const Information& information,
                     const std::function<Vector(const Model&)>& function,
                     const Execution& execution) {
  const Model& model = information.model();
  const Vector& values = model.parameters();
  const Vector estimate = function(model);
  require_function_count(estimate.size());
  require(estimate.allFinite(), "the function is not finite at the estimate");
  const auto after_moving = [&](Index from, Index to, double amount) {
    Vector moved = values;
    moved[from] -= amount;
    moved[to] += amount;
    Vector result = function(model.with_parameters(std::move(moved)));
    require(result.size() == estimate.size() && result.allFinite(),
            "the function must be finite, and of one length, near the estimate");
    return result;
  };

  Matrix gradients = Matrix::Zero(estimate.size(), values.size());
  for (const Block& block : model.layout().blocks()) {
    Index largest = 0;
    block.of(values).maxCoeff(&largest);
    largest += block.offset;
    for (Index j = block.offset; j < block.offset + block.size; ++j) {
      if (j == largest || values[j] == 0) continue;
      execution.checkpoint(
          {"differentiating", static_cast<double>(j), static_cast<double>(values.size())});
      const double step = kRelativeStep * values[j];
      gradients.col(j) =
          (after_moving(largest, j, step) - after_moving(largest, j, -step)) / (2 * step);
    }
  }
  return {estimate, covariance_of(information, gradients, execution)};
}

}  // namespace mixinfer
