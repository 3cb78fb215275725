#include "counts/fitting/point.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/platform.hpp"

namespace mixinfer {
namespace {

/// The number of trials behind an entry's block, were it a multinomial's.
double trials_behind(const Point& point, Index entry) { return point.evaluation.metric[entry] / 4; }

}  // namespace

void Point::evaluate_at_roots(const Surface& surface) {
  const Index size = surface.layout.size();
  for (Vector* vector : {&parameters, &excess, &slope, &inverse_metric}) vector->resize(size);
  double* z = roots.data();
  double* v = parameters.data();
  for (const Block& block : surface.layout.blocks()) {
    const double scale = 1 / block.of(roots).norm();
    for (Index j = block.offset; j < block.offset + block.size; ++j) {
      z[j] *= scale;
      v[j] = std::max(z[j] * z[j], kFloor);
    }
  }
  surface.likelihood.evaluate(surface.layout, parameters, evaluation, surface.execution);
  for (const Block& block : surface.layout.blocks()) {
    const auto gradient = block.of(evaluation.gradient);
    block.of(excess) = gradient.array() - gradient.dot(block.of(parameters));
  }
  slope = 2 * roots.cwiseProduct(excess);
  inverse_metric = (evaluation.metric + 2 * excess.cwiseAbs()).cwiseInverse();
}

void Point::move_to(const Surface& surface, const VectorView& values) {
  roots = values.cwiseMax(kFloor).cwiseSqrt();
  evaluate_at_roots(surface);
}

void Point::move_to_em_step(const Surface& surface, const Point& from) {
  parameters = from.evaluation.em;
  for (const Block& block : surface.layout.blocks()) {
    const double sum = block.of(parameters).sum();
    if (sum > kFloor) {
      block.of(parameters) /= sum;
    } else {
      block.of(parameters) = block.of(from.parameters);
    }
  }
  move_to(surface, parameters);
}

// At a maximum, either a parameter or its excess is 0. Whichever is the smaller, each on its own
// scale, is the one that is heading there.
bool Point::is_vanishing(Index entry, double count) const {
  constexpr double kNoCount = 1e-9;
  const double trials = trials_behind(*this, entry);
  const double expected = parameters[entry] * (trials + std::max(0.0, excess[entry]));
  return expected < std::clamp(-excess[entry] / trials, kNoCount, count);
}

Vector Point::with_zeros(const Layout& layout, double count) const {
  constexpr double kLargestVanishing = 1e-3;
  Vector result = parameters;
  for (const Block& block : layout.blocks()) {
    const double small = kLargestVanishing * block.of(parameters).maxCoeff();
    for (Index j = block.offset; j < block.offset + block.size; ++j) {
      if (parameters[j] < small && is_vanishing(j, count)) result[j] = 0;
    }
    block.of(result) /= block.of(result).sum();
  }
  return result;
}

bool lift_false_zeros(const Surface& surface, Point& point, Point& spare) {
  constexpr double kLeastExcess = 1e-5;
  // Below this expected count, the slope of a root is too slight to move it.
  constexpr double kStrandedCount = 1e-2;
  const auto lift = [&](Index j) {
    const double trials = trials_behind(point, j);
    const double count = std::min(point.excess[j] / trials, 0.3);
    const double value = std::min(count / trials, 0.01);
    const double now = point.parameters[j];
    if (!(count > kLeastExcess)) return 0.0;
    if (now * trials < kStrandedCount && now < 0.01) return std::max(value, 3 * now);
    return value > 2 * now ? value : 0.0;
  };
  const auto lifts = Vector::NullaryExpr(point.parameters.size(), lift);
  if (lifts.maxCoeff() == 0) return false;
  for (const double share : {1.0, 1e-1, 1e-2, 1e-4}) {
    spare.move_to(surface, point.parameters + share * lifts);
    if (spare.loglik() > point.loglik() + point.noise()) {
      std::swap(point, spare);
      return true;
    }
  }
  return false;
}

}  // namespace mixinfer
