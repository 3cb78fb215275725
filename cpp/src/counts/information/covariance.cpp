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

/// The sum of the outer products. Each parameter moves to its place, or is left out where that is
/// -1.
Matrix summed_outers(const Curvature& curvature, std::span<const Index> places, Index size,
                     const Execution& execution) {
  OuterSum sum(size);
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
  return std::move(sum.finish());
}

/// Adds to the lower triangle of `out` the form of `whole` between each two directions.
void add_forms(const Matrix& whole, std::span<const Tangent::Direction> directions, Matrix& out,
               const Execution& execution) {
  Vector row(whole.cols());
  for (Index i = 0; i < out.rows(); ++i) {
    if (i % 256 == 255) execution.checkpoint();
    const Tangent::Direction& a = directions[i];
    row = a.step * whole.row(a.index) + a.pivot_step * whole.row(a.pivot);
    for (Index j = 0; j <= i; ++j) {
      const Tangent::Direction& b = directions[j];
      out(i, j) += b.step * row[b.index] + b.pivot_step * row[b.pivot];
    }
  }
}

class DenseCovariance final : public Covariance {
 public:
  DenseCovariance(Tangent basis, const Curvature& curvature, const Execution& execution)
      : Covariance(std::move(basis)),
        factor_(Cholesky::consuming(along_directions(curvature, tangent().directions, execution),
                                    execution)) {}

  bool positive_definite() const override { return factor_.positive_definite(); }
  Vector solve(Vector slopes) const override { return factor_.solve(std::move(slopes)); }
  double log_determinant() const override { return factor_.log_determinant(); }
  Matrix inverse(const Execution& execution) const override { return factor_.inverse(execution); }
  Vector forms(Matrix slopes, const Execution& execution) const override {
    return factor_.whitened(std::move(slopes), execution).colwise().squaredNorm();
  }

  Vector variances(const Execution& execution) const override {
    const Vector own = factor_.inverse_diagonal(execution);
    const auto& groups = tangent().groups;
    Vector result = Vector::Zero(tangent().parameters);
    Matrix pivots = Matrix::Zero(own.size(), std::ssize(groups));
    for (Index g = 0; g < pivots.cols(); ++g) {
      for (Index i = groups[g].first; i < groups[g].last; ++i) {
        const Tangent::Direction& along = tangent().directions[i];
        result[along.index] = along.step * along.step * own[i];
        pivots(i, g) = along.pivot_step;
      }
    }
    pivots = factor_.whitened(std::move(pivots), execution);
    for (Index g = 0; g < pivots.cols(); ++g) result[groups[g].pivot] = pivots.col(g).squaredNorm();
    return result;
  }

 private:
  Cholesky factor_;
};

/// Sums the matrix again along its own eigenvectors, scaled so that it comes out near the identity.
class RefinedCovariance final : public Covariance {
 public:
  RefinedCovariance(Tangent basis, const Model& model, const Curvature& curvature,
                    const Execution& execution)
      : Covariance(std::move(basis)) {
    const SymmetricEigen eigen =
        symmetric_eigen(along_directions(curvature, tangent().directions, execution));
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

Matrix along_directions(const Curvature& curvature, std::span<const Tangent::Direction> directions,
                        const Execution& execution) {
  Matrix result = zeros(std::ssize(directions), std::ssize(directions));
  if (curvature.is_dense()) add_forms(curvature.dense, directions, result, execution);
  if (!curvature.outers.empty()) {
    // The parameters that no direction moves may be most of them, and take no room.
    std::vector<Index> places(curvature.diagonal.size(), -1);
    std::vector<Tangent::Direction> placed(directions.begin(), directions.end());
    Index size = 0;
    for (Tangent::Direction& along : placed) {
      for (Index* index : {&along.index, &along.pivot}) {
        if (places[*index] < 0) places[*index] = size++;
        *index = places[*index];
      }
    }
    add_forms(summed_outers(curvature, places, size, execution), placed, result, execution);
  }
  for (Index i = 0; i < result.rows(); ++i) {
    const Tangent::Direction& a = directions[i];
    result(i, i) += a.step * curvature.diagonal[a.index] * a.step;
    const double shared = a.pivot_step * curvature.diagonal[a.pivot];
    for (Index j = i; j >= 0 && directions[j].pivot == a.pivot; --j) {
      result(i, j) += shared * directions[j].pivot_step;
    }
  }
  mirror_lower(result);
  return result;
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

// NOLINTNEXTLINE(performance-unnecessary-value-param): a dense factor works in place
Vector Covariance::forms(Matrix slopes, const Execution& execution) const {
  Vector result(slopes.cols());
  for (Index i = 0; i < slopes.cols(); ++i) {
    execution.checkpoint();
    const Vector own = slopes.col(i);
    result[i] = own.dot(solve(own));
  }
  return result;
}

Matrix Covariance::in_roots(const Execution& execution) const {
  const Matrix reduced = inverse(execution);
  Matrix result = zeros(tangent().parameters, tangent().parameters);
  for (Index i = 0; i < reduced.rows(); ++i) {
    const Tangent::Direction& along = tangent().directions[i];
    const Vector moved = tangent().move(reduced.row(i).transpose());
    result.row(along.index) = along.step * moved;
    result.row(along.pivot) += along.pivot_step * moved;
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
