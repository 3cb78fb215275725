#include "counts/fitting/curvature_model.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/platform.hpp"

namespace mixinfer {
namespace {

constexpr Index kMaxNewtonParameters = 2000;
constexpr double kLeastDamping = 1e-12;

double dot(const Vector& a, const Vector& b) {
  if (a.size() < 32) return a.dot(b);
  return vectorized([x = a.data(), y = b.data(), size = a.size()] {
    double sum = 0;
    MIXINFER_SIMD_SUM(sum)
    for (Index i = 0; i < size; ++i) sum += x[i] * y[i];
    return sum;
  });
}

void add_multiple(double multiple, const Vector& from, Vector& to) {
  vectorized([multiple, x = from.data(), y = to.data(), size = to.size()] {
    MIXINFER_SIMD
    for (Index i = 0; i < size; ++i) y[i] += multiple * x[i];
  });
}

/// Makes `matrix` act along a block's sphere as before, and as `across` on its radius |z|.
void restrict_to_sphere(const Block& block, const Vector& roots, double across, Matrix& matrix,
                        Vector& pull) {
  pull.setZero(matrix.cols());
  const Index end = block.offset + block.size;
  double radial = 0;
  for (Index j = block.offset; j < end; ++j) pull += std::abs(roots[j]) * matrix.row(j);
  for (Index j = block.offset; j < end; ++j) radial += std::abs(roots[j]) * pull[j];
  block.of(pull) -= (radial + across) / 2 * block.of(roots).cwiseAbs();
  for (Index j = block.offset; j < end; ++j) matrix.row(j) -= std::abs(roots[j]) * pull;
  for (Index i = 0; i < matrix.rows(); ++i) {
    double* line = &matrix(i, 0);
    for (Index j = block.offset; j < end; ++j) line[j] -= pull[i] * std::abs(roots[j]);
  }
}

}  // namespace

double CurvatureModel::refresh_seconds(const Surface& surface) {
  if (surface.layout.size() > kMaxNewtonParameters) return kInfinity;
  const auto size = static_cast<double>(surface.layout.size());
  const double factoring = 1e-9 * size * size * (3 + size / 100);
  return surface.likelihood.information_seconds(surface.layout) + factoring;
}

void CurvatureModel::refresh(const Surface& surface, const Point& point) {
  const Index size = surface.layout.size();
  Matrix& matrix = observed_.dense;
  matrix.resize(size, size);
  observed_curvature(surface.likelihood, surface.layout, point.parameters, point.evaluation,
                     observed_, surface.execution);
  const Vector& metric = point.evaluation.metric;
  for (Index j = 0; j < size; ++j) {
    // The bend of z^2. Where it is far upward, following it would call for damping every entry.
    const double bend = -2 * point.excess[j];
    matrix(j, j) += observed_.diagonal[j] + (bend < -metric[j] / 4 ? -bend : bend);
  }
  for (const Block& block : surface.layout.blocks()) {
    restrict_to_sphere(block, point.roots, block.of(metric).dot(block.of(point.parameters)), matrix,
                       work_);
  }

  work_ = matrix.diagonal();
  damping_ = factored_ && damping_ > 1e-4 ? damping_ / 30 : kLeastDamping;
  reset();
  for (; damping_ < 1e3; damping_ = std::max(10 * damping_, 1e-4)) {
    matrix.diagonal() = work_ + damping_ * point.inverse_metric.cwiseInverse();
    factored_ = factor_.factor(matrix, surface.execution);
    if (factored_) break;
  }
  signs_ = point.roots.unaryExpr([](double z) { return z < 0 ? -1.0 : 1.0; });
}

void CurvatureModel::learn(const Point& from, const Point& to) {
  const double product = (to.roots - from.roots).dot(from.slope - to.slope);
  if (!(product > 0)) return;
  Pair& newest = history_[pairs_++ % kMemory];
  newest.step = to.roots - from.roots;
  newest.change = from.slope - to.slope;
  newest.product = product;
}

void CurvatureModel::apply_base(const Layout& layout, const Point& point, Vector& vector) const {
  if (factored_) {
    vector.array() *= signs_.array();
    factor_.solve_in_place(vector);
    vector.array() *= signs_.array();
    return;
  }
  for (const Block& block : layout.blocks()) {
    const auto z = block.of(point.roots);
    const auto scale = block.of(point.inverse_metric);
    const double multiplier =
        z.cwiseProduct(scale).dot(block.of(vector)) / z.cwiseAbs2().dot(scale);
    block.of(vector) = (block.of(vector) - multiplier * z).cwiseProduct(scale);
  }
}

void CurvatureModel::find_step(const Layout& layout, const Point& point, Vector& step) const {
  const int known = std::min(pairs_, kMemory);
  std::array<double, kMemory> parts{};
  step = point.slope;
  for (int age = 0; age < known; ++age) {
    parts[age] = dot(pair(age).step, step) / pair(age).product;
    add_multiple(-parts[age], pair(age).change, step);
  }
  apply_base(layout, point, step);
  for (int age = known - 1; age >= 0; --age) {
    add_multiple(parts[age] - dot(pair(age).change, step) / pair(age).product, pair(age).step,
                 step);
  }
  for (const Block& block : layout.blocks()) {
    const auto z = block.of(point.roots);
    block.of(step) -= z.dot(block.of(step)) * z;
  }
}

}  // namespace mixinfer
