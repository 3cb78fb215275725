#include "counts/models/category_grid.hpp"

#include <algorithm>
#include <map>

#include "counts/models/overdispersion.hpp"
#include "numeric/eigenvalues.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

/// A commoner category is too large a part of a cluster to be replaced.
constexpr double kRareCategory = 1.0 / 64;
constexpr double kBandRatio = 4;

struct GaussRule {
  Vector nodes;
  /// A row for each point, and a column for each node. The sums of the columns are the weights.
  Matrix interpolation;
};

/// For points within 1 of 0 that all have weight 1, by Lanczos's recurrence. It has fewer nodes
/// where there are fewer distinct points.
GaussRule gauss_rule(const Vector& points, Index most) {
  Matrix polynomials(most, points.size());
  Vector next = Vector::Ones(points.size());
  Index size = 0;
  for (; size < most && next.norm() > 1e-13; ++size) {
    polynomials.row(size) = next.normalized();
    next = points.cwiseProduct(polynomials.row(size).transpose());
    for (int pass = 0; pass < 2; ++pass) {
      for (Index i = 0; i <= size; ++i) next -= polynomials.row(i).dot(next) * polynomials.row(i);
    }
  }
  const Matrix basis = polynomials.topRows(size).transpose();
  const SymmetricEigen jacobi = symmetric_eigen(cross_product(basis, points.asDiagonal() * basis));
  const Vector roots = jacobi.vectors.row(0) / basis(0, 0);
  return {jacobi.values, product(basis, jacobi.vectors) * roots.asDiagonal()};
}

}  // namespace

CategoryGrid::CategoryGrid(const Vector& category_probs, Index nodes_per_band)
    : probs(category_probs.size()),
      others(category_probs.size()),
      multiplicities(category_probs.size()),
      categories_(category_probs.size()) {
  std::map<double, std::vector<Index>> levels;
  for (Index j = 0; j < categories_; ++j) {
    const double level = std::log(kRareCategory / category_probs[j]) / std::log(kBandRatio);
    levels[nodes_per_band > 0 ? std::floor(level) : -1].push_back(j);
  }
  const Vector category_others = complements(category_probs);
  Index size = 0;
  for (auto& [level, members] : levels) {
    if (level < 0 || std::ssize(members) <= 2 * nodes_per_band) {
      for (const Index j : members) {
        probs[size] = category_probs[j];
        others[size] = category_others[j];
        multiplicities[size] = 1;
        bands_.push_back({{j}, size++, Matrix::Ones(1, 1)});
      }
      continue;
    }
    const double middle = kRareCategory * std::pow(kBandRatio, -level - 0.5);
    GaussRule rule = gauss_rule((category_probs(members) / middle).array().log(), nodes_per_band);
    const Index count = rule.nodes.size();
    probs.segment(size, count) = middle * rule.nodes.array().exp();
    others.segment(size, count) = 1 - probs.segment(size, count).array();
    multiplicities.segment(size, count) = rule.interpolation.colwise().sum();
    bands_.push_back({std::move(members), size, std::move(rule.interpolation)});
    size += count;
  }
  for (Vector* values : {&probs, &others, &multiplicities}) values->conservativeResize(size);
}

Matrix CategoryGrid::interpolated(const MatrixView& at_nodes) const {
  Matrix result = zeros(categories_, at_nodes.cols());
  for (const Band& band : bands_) {
    const auto nodes = at_nodes.middleRows(band.first_node, band.interpolation.cols());
    for (Index i = 0; i < std::ssize(band.members); ++i) {
      auto row = result.row(band.members[i]);
      for (Index node = 0; node < nodes.rows(); ++node) {
        row += band.interpolation(i, node) * nodes.row(node);
      }
    }
  }
  return result;
}

}  // namespace mixinfer
