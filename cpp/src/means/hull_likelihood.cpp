#include "means/hull_likelihood.hpp"

#include "numeric/elementary.hpp"
#include "numeric/product.hpp"

namespace mixinfer {

HullLikelihood::HullLikelihood(const Matrix& ratios, const Vector& counts, double base)
    : ratios_(ratios), counts_(counts), base_(base), slopes_(0, ratios.cols()) {}

Vector HullLikelihood::logliks(const Matrix& alphas) const {
  Vector result = Vector::Constant(alphas.cols(), base_);
  if (result.size() == 0) return result;
  const Matrix excess = product(ratios_, alphas);
  vectorized([&, out = result.data(), size = result.size()] {
    for (Index i = 0; i < excess.rows(); ++i) {
      const double* row = &excess(i, 0);
      const double count = counts_[i];
      MIXINFER_SIMD
      for (Index k = 0; k < size; ++k) out[k] += count * simd::log(row[k] > -1 ? 1 + row[k] : 0);
    }
  });
  return result;
}

Vector HullLikelihood::bounds(const Matrix& alphas) const {
  Vector result = Vector::Constant(alphas.cols(), kInfinity);
  if (intercepts_.size() == 0) return result;
  const Matrix rises = product(slopes_, alphas);
  for (Index plane = 0; plane < rises.rows(); ++plane) {
    result = result.array().min(rises.row(plane).transpose().array() + intercepts_[plane]);
  }
  return result;
}

void HullLikelihood::add_tangent(const Vector& alpha, double loglik) {
  const Index planes = intercepts_.size();
  if (planes == std::min<Index>(40, ratios_.rows() / 2)) return;
  const Vector densities = 1 + product(ratios_, alpha).array();
  // Nearer to a density of 0, a plane is so steep that rounding could cut the likelihood.
  if (!(densities.minCoeff() > 1e-6)) return;
  slopes_.conservativeResize(planes + 1, Eigen::NoChange);
  intercepts_.conservativeResize(planes + 1);
  slopes_.row(planes) = cross_product(counts_.cwiseQuotient(densities), ratios_);
  intercepts_[planes] = loglik - slopes_.row(planes).dot(alpha);
}

}  // namespace mixinfer
