// The inverse of D + U S U', with D diagonal, U sparse and S a diagonal of signs:
//
//     G - G U K^-1 U' G,   K = S + U' G U,
//
// where G inverts D on the tangent space. G is closed: in the tangent basis D is I + a a' on each
// block, with every |a_i| at most 1, so nothing cancels.
#include <algorithm>
#include <cmath>

#include "counts/information/covariance.hpp"
#include "numeric/cholesky.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

/// Rows with more than this share of their entries filled are quicker as dense ones.
constexpr double kDenseShare = 0.08;
constexpr Index kBatch = 128;

/// The inverse of K, whose first `positive` rows have the sign +, by its Schur complement. It is
/// empty unless D + U S U' is positive definite.
struct Capacitance {
  Capacitance() = default;
  Capacitance(const Matrix& k, Index positive, const Execution& execution) {
    const Index negative = k.rows() - positive;
    const Cholesky first(k.topLeftCorner(positive, positive), execution);
    if (!first.positive_definite()) return;
    const Matrix first_inverse = first.inverse(execution);
    const Matrix link = product(first_inverse, k.topRightCorner(positive, negative));
    Matrix complement = -k.bottomRightCorner(negative, negative);
    add_cross_product(k.topRightCorner(positive, negative), link, complement);
    const Cholesky second(complement, execution);
    if (!second.positive_definite()) return;

    positive_definite = true;
    log_determinant = first.log_determinant() + second.log_determinant();
    inverse.resize(k.rows(), k.rows());
    inverse.bottomRightCorner(negative, negative) = -second.inverse(execution);
    const Matrix across = product(-link, inverse.bottomRightCorner(negative, negative));
    inverse.topRightCorner(positive, negative) = across;
    inverse.bottomLeftCorner(negative, positive) = across.transpose();
    inverse.topLeftCorner(positive, positive) = first_inverse - product(across, link.transpose());
  }

  bool positive_definite = false;
  double log_determinant = 0;
  Matrix inverse;
};

double dot(const SparseVector& sparse, const double* dense) {
  double sum = 0;
  for (const Entry& entry : sparse) sum += entry.value * dense[entry.index];
  return sum;
}

void add_multiple(double multiple, const SparseVector& sparse, double* dense) {
  for (const Entry& entry : sparse) dense[entry.index] += multiple * entry.value;
}

/// In the tangent basis, row i of U is rows_[i] + pivot_step_i * (the pivot's row of U), and
/// row i of G U is rows_[i] + pivot_step_i * shifts_.row(group).
class StructuredCovariance final : public Covariance {
 public:
  StructuredCovariance(Tangent basis, const Curvature& curvature, const Execution& execution)
      : Covariance(std::move(basis)), rank_(static_cast<Index>(curvature.outers.size())) {
    std::vector<SparseVector> by_parameter(tangent().parameters);
    const Index positive = transpose(curvature.outers, by_parameter);
    for (const Tangent::Direction& along : tangent().directions) {
      rows_.push_back(std::move(by_parameter[along.index]));
      for (Entry& entry : rows_.back()) entry.value *= along.step;
    }

    const auto groups = static_cast<Index>(tangent().groups.size());
    Matrix pivots = Matrix::Zero(groups, rank_);
    Matrix sums = Matrix::Zero(groups, rank_);
    shifts_.resize(groups, rank_);
    shrinks_.resize(groups);
    lengths_ = Vector::Zero(groups);
    for (Index g = 0; g < groups; ++g) {
      const Tangent::Group& group = tangent().groups[g];
      add_multiple(1, by_parameter[group.pivot], pivots.row(g).data());
      for (Index i = group.first; i < group.last; ++i) {
        lengths_[g] += pivot_step(i) * pivot_step(i);
        add_multiple(pivot_step(i), rows_[i], sums.row(g).data());
      }
      const double pivot_diagonal = curvature.diagonal[group.pivot];
      const double determinant = 1 + pivot_diagonal * lengths_[g];
      log_determinant_ += std::log(determinant);
      shrinks_[g] = pivot_diagonal / determinant;
      shifts_.row(g) = pivots.row(g) / determinant - shrinks_[g] * sums.row(g);
    }
    pivot_rows_ = sums + lengths_.asDiagonal() * shifts_;
    if (rank_ == 0) return;

    Matrix k = gram(execution);
    add_lower_cross_product(sums, shifts_, k);
    add_lower_cross_product(pivots, pivot_rows_, k);
    mirror_lower(k);
    k.diagonal().head(positive).array() += 1;
    k.diagonal().tail(rank_ - positive).array() -= 1;
    capacitance_ = Capacitance(k, positive, execution);
  }

  bool positive_definite() const override { return rank_ == 0 || capacitance_.positive_definite; }
  double log_determinant() const override {
    return log_determinant_ + capacitance_.log_determinant;
  }

  Vector solve(Vector slopes) const override {
    const auto& groups = tangent().groups;
    Vector along_pivot = Vector::Zero(shifts_.rows());
    Matrix loads = Matrix::Zero(1, rank_);
    for (Index g = 0; g < shifts_.rows(); ++g) {
      for (Index i = groups[g].first; i < groups[g].last; ++i) {
        along_pivot[g] += pivot_step(i) * slopes[i];
        add_multiple(slopes[i], rows_[i], loads.data());
      }
      loads += along_pivot[g] * shifts_.row(g);
    }
    const Matrix amounts = product(loads, capacitance_.inverse);
    for (Index g = 0; g < shifts_.rows(); ++g) {
      const double shared = shrinks_[g] * along_pivot[g] + shifts_.row(g).dot(amounts.row(0));
      for (Index i = groups[g].first; i < groups[g].last; ++i) {
        slopes[i] -= pivot_step(i) * shared + dot(rows_[i], amounts.data());
      }
    }
    return slopes;
  }

  Vector variances(const Execution& execution) const override {
    const Vector own = row_forms(execution);
    const Matrix shifts = product(shifts_, capacitance_.inverse);
    const Matrix pivots = product(pivot_rows_, capacitance_.inverse);
    Vector result = Vector::Zero(tangent().parameters);
    for (Index g = 0; g < shifts_.rows(); ++g) {
      const Tangent::Group& group = tangent().groups[g];
      const double shared = shrinks_[g] + shifts.row(g).dot(shifts_.row(g));
      for (Index i = group.first; i < group.last; ++i) {
        const Tangent::Direction& along = tangent().directions[i];
        const double cross = 2 * dot(rows_[i], shifts.row(g).data()) + along.pivot_step * shared;
        result[along.index] = along.step * along.step * (1 - own[i] - along.pivot_step * cross);
      }
      result[group.pivot] =
          lengths_[g] * (1 - shrinks_[g] * lengths_[g]) - pivots.row(g).dot(pivot_rows_.row(g));
    }
    return result;
  }

 private:
  double pivot_step(Index i) const { return tangent().directions[i].pivot_step; }

  /// Fills the rows of U, with the positive columns first, and returns the number of those.
  static Index transpose(const std::vector<Curvature::Outer>& outers,
                         std::vector<SparseVector>& rows) {
    Index column = 0;
    const auto add_columns = [&](bool positive) {
      for (const Curvature::Outer& outer : outers) {
        if ((outer.weight > 0) != positive) continue;
        const double scale = std::sqrt(std::abs(outer.weight));
        for (const Entry& entry : outer.vector) {
          rows[entry.index].push_back({column, scale * entry.value});
        }
        ++column;
      }
      return column;
    };
    const Index positive = add_columns(true);
    add_columns(false);
    return positive;
  }

  /// Calls `sparse(i)` for each sparse row, and `dense(indices, rows)` for batches of the others.
  template <class Sparse, class Dense>
  void visit_rows(const Sparse& sparse, const Dense& dense, const Execution& execution) const {
    std::vector<Index> indices;
    const auto flush = [&] {
      Matrix batch = Matrix::Zero(std::ssize(indices), rank_);
      for (Index b = 0; b < batch.rows(); ++b) add_multiple(1, rows_[indices[b]], &batch(b, 0));
      dense(indices, batch);
      indices.clear();
    };
    for (Index i = 0; i < tangent().size(); ++i) {
      if (i % kBatch == 0) execution.checkpoint();
      if (static_cast<double>(rows_[i].size()) <= kDenseShare * static_cast<double>(rank_)) {
        sparse(i);
        continue;
      }
      indices.push_back(i);
      if (std::ssize(indices) == kBatch) flush();
    }
    flush();
  }

  /// The lower triangle of the sum of the outer products of `rows_`.
  Matrix gram(const Execution& execution) const {
    Matrix sum = Matrix::Zero(rank_, rank_);
    const auto sparse = [&](Index i) {
      for (const Entry& entry : rows_[i]) add_multiple(entry.value, rows_[i], &sum(entry.index, 0));
    };
    const auto dense = [&](const std::vector<Index>&, const Matrix& batch) {
      add_lower_cross_product(batch, batch, sum);
    };
    visit_rows(sparse, dense, execution);
    return sum;
  }

  /// r' K^-1 r for each r in `rows_`.
  Vector row_forms(const Execution& execution) const {
    const Matrix& inverse = capacitance_.inverse;
    Vector forms = Vector::Zero(tangent().size());
    const auto sparse = [&](Index i) {
      for (const Entry& entry : rows_[i]) {
        forms[i] += entry.value * dot(rows_[i], inverse.row(entry.index).data());
      }
    };
    const auto dense = [&](const std::vector<Index>& indices, const Matrix& batch) {
      const Matrix solved = product(batch, inverse);
      for (Index b = 0; b < batch.rows(); ++b) forms[indices[b]] = solved.row(b).dot(batch.row(b));
    };
    visit_rows(sparse, dense, execution);
    return forms;
  }

  Index rank_;
  std::vector<SparseVector> rows_;
  /// For each group: the squared length of its pivot steps t, and the c in G = I - c t t'.
  Vector lengths_;
  Vector shrinks_;
  Matrix shifts_;
  /// The row of G U that belongs to each pivot.
  Matrix pivot_rows_;
  Capacitance capacitance_;
  double log_determinant_ = 0;
};

}  // namespace

std::unique_ptr<Covariance> structured_covariance(Tangent tangent, const Curvature& curvature,
                                                  const Execution& execution) {
  return std::make_unique<StructuredCovariance>(std::move(tangent), curvature, execution);
}

}  // namespace mixinfer
