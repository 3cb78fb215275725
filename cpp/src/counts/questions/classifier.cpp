#include "mixinfer/counts/classifier.hpp"

#include <algorithm>
#include <cmath>

#include "counts/model_kind.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

Counts without_unknown(const Counts& counts, const std::vector<bool>& known,
                       const Execution& execution) {
  const Table& table = counts.table();
  if (std::ranges::all_of(table.cells, [&](Cell cell) { return known[cell.column]; })) {
    return counts;
  }
  SparseRows rows{.columns = table.columns};
  for (const Index row : counts.table_rows()) {
    std::ranges::copy_if(table.row(row), std::back_inserter(rows.cells),
                         [&](Cell cell) { return known[cell.column]; });
    rows.end_row(1);
  }
  return Counts(rows, execution);
}

}  // namespace

Classifier::Classifier(std::vector<Model> models, const VectorView& priors)
    : models_(std::move(models)), priors_(priors / priors.sum()) {
  require(models_.size() >= 2, "a classifier needs at least 2 classes; got ", models_.size());
  require(priors.size() == std::ssize(models_), "priors has ", priors.size(), " entries for ",
          models_.size(), " classes");
  require(priors.minCoeff() >= 0 && priors_.allFinite(),
          "priors must be finite, not negative and not all 0");
  known_.resize(models_.front().categories());
  for (const Model& model : models_) {
    require(model.categories() == std::ssize(known_), "the classes differ in their categories");
    const Vector mean = model.mean(1);
    for (Index j = 0; j < mean.size(); ++j) known_[j] = known_[j] || mean[j] > 0;
  }
}

Matrix Classifier::discriminants(const Counts& counts, const Execution& execution) const {
  require(counts.categories() == std::ssize(known_), "the counts have ", counts.categories(),
          " categories but the classifier has ", known_.size());
  const Counts informative = without_unknown(counts, known_, execution);
  Matrix scores(counts.rows(), classes());
  for (Index c = 0; c < classes(); ++c) {
    scores.col(c) = models_[c].logpmf(informative, execution).array() + std::log(priors_[c]);
  }
  return scores;
}

Matrix Classifier::probabilities(const Counts& counts, const Execution& execution) const {
  Matrix shares = discriminants(counts, execution);
  const Vector totals = normalize_log_joint(shares);
  for (Index i = 0; i < totals.size(); ++i) {
    require(totals[i] > -kInfinity, "row ", i, " has probability 0 in every class");
  }
  return shares;
}

IntVector Classifier::predict(const Counts& counts, const Execution& execution) const {
  const Matrix shares = probabilities(counts, execution);
  IntVector labels(shares.rows());
  for (Index i = 0; i < shares.rows(); ++i) shares.row(i).maxCoeff(&labels[i]);
  return labels;
}

bool Classifier::is_linear() const {
  return std::ranges::all_of(
      models_, [](const Model& model) { return model.components() == 1 && model.rho()[0] == 0; });
}

Matrix Classifier::coefficients() const {
  require(is_linear(), "the rule is linear only where each class is a single multinomial");
  return Matrix::NullaryExpr(classes(), std::ssize(known_), [&](Index c, Index j) {
    return known_[j] ? std::log(models_[c].probs()(0, j)) : 0;
  });
}

}  // namespace mixinfer
