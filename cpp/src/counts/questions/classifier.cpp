#include "mixinfer/counts/classifier.hpp"

#include <algorithm>
#include <cmath>

#include "counts/model_kind.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// A random-clumped model is no component of a mixture.
std::optional<Model> as_one_mixture(const std::vector<Model>& models, const Vector& priors) {
  Index components = 0;
  bool overdispersed = false;
  for (const Model& model : models) {
    if (model.name() == "random-clumped") return std::nullopt;
    components += model.components();
    overdispersed = overdispersed || model.rho().maxCoeff() > 0;
  }
  if (components > kMaxComponents) return std::nullopt;
  std::vector<Matrix> fields{Matrix(components, models.front().categories()),
                             Matrix(components, 1)};
  Vector weights(components);
  for (Index c = 0, first = 0; c < priors.size(); first += models[c++].components()) {
    const Model& model = models[c];
    fields[0].middleRows(first, model.components()) = model.probs();
    fields[1].middleRows(first, model.components()).col(0) = model.rho();
    weights.segment(first, model.components()) = priors[c] * model.weights();
  }
  if (!overdispersed) fields.pop_back();
  const char* name = overdispersed ? "dirichlet-multinomial-mixture" : "multinomial-mixture";
  return model_from_fields(model_kind(name), fields, weights);
}

IntVector most_probable(const Matrix& shares) {
  IntVector labels(shares.rows());
  for (Index i = 0; i < shares.rows(); ++i) shares.row(i).maxCoeff(&labels[i]);
  return labels;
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
  joint_ = as_one_mixture(models_, priors_);
}

bool Classifier::knows_every_category() const { return std::ranges::count(known_, false) == 0; }

Counts Classifier::informative(const Counts& counts, const Execution& execution) const {
  require_categories(models_.front(), counts.categories());
  const Table& table = counts.table();
  const auto is_known = [&](Cell cell) { return known_[cell.column]; };
  if (knows_every_category() || std::ranges::all_of(table.cells, is_known)) return counts;
  SparseRows rows{.columns = table.columns};
  for (const Index row : counts.table_rows()) {
    std::ranges::copy_if(table.row(row), std::back_inserter(rows.cells), is_known);
    rows.end_row(1);
  }
  return Counts(rows, execution);
}

Matrix Classifier::by_class(Matrix memberships) const {
  if (memberships.cols() == classes()) return memberships;
  Matrix shares(memberships.rows(), classes());
  for (Index c = 0, first = 0; c < classes(); first += models_[c++].components()) {
    shares.col(c) = memberships.middleCols(first, models_[c].components()).rowwise().sum();
  }
  return shares;
}

Matrix Classifier::discriminants(const Counts& counts, const Execution& execution) const {
  const Counts rows = informative(counts, execution);
  require_output_size(rows.rows(), classes());
  Matrix scores(rows.rows(), classes());
  for (Index c = 0; c < classes(); ++c) {
    scores.col(c) = models_[c].logpmf(rows, execution).array() + std::log(priors_[c]);
  }
  return scores;
}

Matrix Classifier::discriminants(const IntMatrixView& counts, const Execution& execution) const {
  return discriminants(Counts(counts, Vector(), execution), execution);
}

Matrix Classifier::probabilities(const Counts& counts, const Execution& execution) const {
  if (joint_) return by_class(joint_->memberships(informative(counts, execution), execution));
  Matrix shares = discriminants(counts, execution);
  const Vector totals = normalize_log_joint(shares);
  for (Index i = 0; i < totals.size(); ++i) {
    require(totals[i] > -kInfinity, "row ", i, " has probability 0 in every class");
  }
  return shares;
}

Matrix Classifier::probabilities(const IntMatrixView& counts, const Execution& execution) const {
  if (joint_ && knows_every_category()) return by_class(joint_->memberships(counts, execution));
  return probabilities(Counts(counts, Vector(), execution), execution);
}

IntVector Classifier::predict(const Counts& counts, const Execution& execution) const {
  return most_probable(probabilities(counts, execution));
}

IntVector Classifier::predict(const IntMatrixView& counts, const Execution& execution) const {
  return most_probable(probabilities(counts, execution));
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
