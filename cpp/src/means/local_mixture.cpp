#include "mixinfer/means/local_mixture.hpp"

#include <cmath>

#include "means/polynomials.hpp"
#include "means/soft_boundary.hpp"
#include "numeric/eigenvalues.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// A model on a boundary counts as inside it, whichever way rounding falls.
constexpr double kBoundaryTolerance = 1e-9;

}  // namespace

LocalMixture::LocalMixture(Family family, double mean, Vector coefficients)
    : family_(std::move(family)), mean_(mean), coefficients_(std::move(coefficients)) {
  family_.model().require_inner_mean(mean);
  require(coefficients_.size() > 0 && coefficients_.allFinite(),
          "coefficients must be one or more finite numbers, from that of the second derivative");
  require_order(family_.model(), order(), kMostOrder);
}

Matrix LocalMixture::derivatives(const VectorView& x) const {
  const OrthogonalPolynomials polynomials(family_.model(), mean_, order());
  const Vector density = family_.model().density(x, mean_);
  const Vector possible = (density.array() > 0).select(x, mean_);
  Matrix result = density.asDiagonal() * polynomials.at(possible);
  for (Index j = 1; j <= order(); ++j) result.col(j) /= std::pow(polynomials.sd(), j);
  return result;
}

Vector LocalMixture::density(const VectorView& x) const {
  const OrthogonalPolynomials polynomials(family_.model(), mean_, order());
  const Vector ratios = polynomials.ratios(x, coefficients_.cwiseQuotient(polynomials.units()));
  Vector density = family_.model().density(x, mean_);
  density = (density.array() > 0).select(density.cwiseProduct(ratios), 0);
  return density;
}

bool LocalMixture::inside_hard_boundary() const {
  const OrthogonalPolynomials polynomials(family_.model(), mean_, order());
  const Vector standardised = coefficients_.cwiseQuotient(polynomials.units());
  return polynomials.lowest_ratio(standardised).value >= -kBoundaryTolerance;
}

bool LocalMixture::inside_soft_boundary(Interval support) const {
  const auto [low, high] = support;
  require(std::isfinite(high - low) && low <= mean_ && mean_ <= high && low < high, "the support (",
          low, ", ", high, ") is a finite range of means, and must hold the mean ", mean_);
  if (coefficients_[0] <= 0) return coefficients_.isZero(0);
  // In units of the mixing's own spread, the tolerance means the same at every scale.
  const double spread = std::sqrt(2 * coefficients_[0]);
  Vector scaled = coefficients_;
  for (Index j = 0; j < scaled.size(); ++j) scaled[j] /= std::pow(spread, j + 2);
  for (const MatrixInequality& condition :
       moment_conditions(order(), {(low - mean_) / spread, (high - mean_) / spread})) {
    const Matrix hankel = condition.at(scaled);
    const Vector units = hankel.diagonal().cwiseAbs().cwiseMax(1).cwiseSqrt().cwiseInverse();
    const Matrix balanced = units.asDiagonal() * hankel * units.asDiagonal();
    if (!balanced.allFinite() || symmetric_eigen(balanced).values[0] < -kBoundaryTolerance) {
      return false;
    }
  }
  return true;
}

Approximation LocalMixture::approximation(const VectorView& x, const VectorView& means) const {
  Matrix taylor = Matrix::Ones(order() + 1, means.size());
  for (Index j = 1; j <= order(); ++j) {
    taylor.row(j) = taylor.row(j - 1).array() * (means.transpose().array() - mean_) / j;
  }
  return {x, means, family_.model().densities(x, means), product(derivatives(x), taylor)};
}

}  // namespace mixinfer
