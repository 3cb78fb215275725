#include "counts/information/covariance.hpp"

#include <algorithm>
#include <cmath>

#include "counts/information/outer_sum.hpp"
#include "counts/model_kind.hpp"
#include "numeric/cholesky.hpp"
#include "numeric/eigenvalues.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

/// The parameters that are held at 0 may be most of them, and take no room here.
Matrix in_tangent_basis(const Tangent& tangent, const Curvature& curvature,
                        const Execution& execution) {
  std::vector<Index> places(tangent.parameters, -1);
  Index size = 0;
  for (const Tangent::Direction& along : tangent.directions) places[along.index] = size++;
  for (const Tangent::Group& group : tangent.groups) places[group.pivot] = size++;
  const Matrix whole = dense_part(curvature, places, execution);
  Matrix reduced(tangent.size(), tangent.size());
  Vector row(size);
  for (Index i = 0; i < reduced.rows(); ++i) {
    if (i % 256 == 255) execution.checkpoint();
    const Tangent::Direction& a = tangent.directions[i];
    row = a.step * whole.row(i) + a.pivot_step * whole.row(places[a.pivot]);
    for (Index j = 0; j < reduced.cols(); ++j) {
      const Tangent::Direction& b = tangent.directions[j];
      reduced(i, j) = b.step * row[j] + b.pivot_step * row[places[b.pivot]];
    }
  }
  return reduced;
}

class DenseCovariance final : public Covariance {
 public:
  DenseCovariance(Tangent basis, const Curvature& curvature, const Execution& execution)
      : Covariance(std::move(basis)),
        factor_(in_tangent_basis(tangent(), curvature, execution), execution) {}

  bool positive_definite() const override { return factor_.positive_definite(); }
  Vector solve(Vector slopes) const override { return factor_.solve(std::move(slopes)); }
  double log_determinant() const override { return factor_.log_determinant(); }
  Matrix inverse(const Execution& execution) const override { return factor_.inverse(execution); }

 private:
  Cholesky factor_;
};

/// Sums the matrix again along its own eigenvectors, scaled so that it comes out near the identity.
class RefinedCovariance final : public Covariance {
 public:
  RefinedCovariance(Tangent basis, const Model& model, const Curvature& curvature,
                    const Execution& execution)
      : Covariance(std::move(basis)) {
    const SymmetricEigen eigen = symmetric_eigen(in_tangent_basis(tangent(), curvature, execution));
    const Vector values = eigen.values.cwiseMax(64 * kEpsilon);
    log_scale_ = values.array().log().sum();
    basis_ = values.cwiseSqrt().cwiseInverse().asDiagonal() * eigen.vectors.transpose();
    directions_.resize(basis_.rows(), tangent().parameters);
    for (Index i = 0; i < basis_.rows(); ++i) {
      directions_.row(i) = tangent().move(basis_.row(i).transpose());
    }
    factor_.factor(curvature.along(model, directions_, execution), execution);
  }

  bool positive_definite() const override { return factor_.positive_definite(); }
  Vector solve(Vector slopes) const override {
    const Vector amounts = factor_.solve(product(basis_, slopes));
    return cross_product(basis_, amounts);
  }
  double log_determinant() const override { return log_scale_ + factor_.log_determinant(); }

  // In the tangent basis, a pivot's variance can be the small difference of huge ones.
  Matrix in_roots(const Execution& execution) const override {
    return cross_product(directions_, product(factor_.inverse(execution), directions_));
  }
  Vector variances(const Execution& execution) const override {
    return in_roots(execution).diagonal();
  }

 private:
  Matrix basis_;
  /// The rows of the basis, in root coordinates.
  Matrix directions_;
  double log_scale_ = 0;
  Cholesky factor_;
};

}  // namespace

Matrix dense_part(const Curvature& curvature, std::span<const Index> places,
                  const Execution& execution) {
  OuterSum sum(std::ranges::max(places) + 1);
  SparseVector kept;
  for (const Curvature::Outer& outer : curvature.outers) {
    execution.checkpoint();
    kept.clear();
    for (const Entry& entry : outer.vector) {
      if (places[entry.index] >= 0) kept.push_back({places[entry.index], entry.value});
    }
    std::ranges::sort(kept, {}, &Entry::index);
    sum.add(outer.weight, kept);
  }
  Matrix part = std::move(sum.finish());
  for (Index i = 0; i < std::ssize(places); ++i) {
    if (places[i] < 0) continue;
    part(places[i], places[i]) += curvature.diagonal[i];
    for (Index j = 0; j < curvature.dense.cols(); ++j) {
      if (places[j] >= 0) part(places[i], places[j]) += curvature.dense(i, j);
    }
  }
  return part;
}

Tangent::Tangent(const Model& model, const Vector& diagonal) : parameters(diagonal.size()) {
  const Vector& values = model.parameters();
  directions.reserve(model.layout().theta_size());
  for (const Block& block : model.layout().blocks()) {
    const Index end = block.offset + block.size;
    Index pivot = -1;
    for (Index i = block.offset; i < end; ++i) {
      if (values[i] == 0) continue;
      if (pivot < 0 || values[i] * diagonal[pivot] > values[pivot] * diagonal[i]) pivot = i;
    }
    const Index first = size();
    for (Index i = block.offset; i < end; ++i) {
      if (values[i] == 0 || i == pivot) continue;
      informed = informed && diagonal[i] > 0;
      const double step = 1 / std::sqrt(diagonal[i]);
      const double ratio = std::max(values[i], kFloor) / std::max(values[pivot], kFloor);
      directions.push_back({i, pivot, step, -step * std::sqrt(ratio)});
    }
    if (size() > first) groups.push_back({first, size(), pivot});
  }
}

Vector Tangent::slopes(const VectorView& gradient) const {
  Vector result(size());
  for (Index i = 0; i < size(); ++i) {
    const Direction& along = directions[i];
    result[i] = along.step * gradient[along.index] + along.pivot_step * gradient[along.pivot];
  }
  return result;
}

Vector Tangent::move(const VectorView& amounts) const {
  Vector result = Vector::Zero(parameters);
  for (Index i = 0; i < size(); ++i) {
    result[directions[i].index] = directions[i].step * amounts[i];
    result[directions[i].pivot] += directions[i].pivot_step * amounts[i];
  }
  return result;
}

Matrix Covariance::inverse(const Execution& execution) const {
  const Index size = tangent().size();
  Matrix result(size, size);
  for (Index i = 0; i < size; ++i) {
    execution.checkpoint();
    result.row(i) = solve(Vector::Unit(size, i));
  }
  return result;
}

Matrix Covariance::in_roots(const Execution& execution) const {
  Matrix half(tangent().parameters, tangent().size());
  const Matrix reduced = inverse(execution);
  for (Index i = 0; i < half.cols(); ++i) half.col(i) = tangent().move(reduced.row(i).transpose());
  Matrix result(half.rows(), half.rows());
  for (Index i = 0; i < half.rows(); ++i) result.row(i) = tangent().move(half.row(i).transpose());
  return result;
}

Vector Covariance::variances(const Execution& execution) const {
  const Matrix reduced = inverse(execution);
  const auto& directions = tangent().directions;
  Vector result = Vector::Zero(tangent().parameters);
  for (const Tangent::Group& group : tangent().groups) {
    for (Index i = group.first; i < group.last; ++i) {
      result[directions[i].index] = directions[i].step * directions[i].step * reduced(i, i);
      for (Index j = group.first; j < group.last; ++j) {
        result[group.pivot] += directions[i].pivot_step * reduced(i, j) * directions[j].pivot_step;
      }
    }
  }
  return result;
}

double Covariance::least_eigenvalue() const {
  constexpr int kIterations = 4;
  if (!positive_definite()) return 0;
  if (tangent().size() == 0) return 1;
  Rng rng(0);
  Vector vector(tangent().size());
  for (double& entry : vector) entry = rng.uniform() - 0.5;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    vector /= vector.norm();
    vector = solve(std::move(vector));
  }
  return vector.allFinite() ? 1 / vector.norm() : 0;
}

std::unique_ptr<Covariance> dense_covariance(Tangent tangent, const Curvature& curvature,
                                             const Execution& execution) {
  return std::make_unique<DenseCovariance>(std::move(tangent), curvature, execution);
}

std::unique_ptr<Covariance> refined_covariance(Tangent tangent, const Model& model,
                                               const Curvature& curvature,
                                               const Execution& execution) {
  return std::make_unique<RefinedCovariance>(std::move(tangent), model, curvature, execution);
}

}  // namespace mixinfer
