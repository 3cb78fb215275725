#include "mixinfer/counts/classifier.hpp"

#include <algorithm>
#include <cmath>

#include "counts/model_kind.hpp"
#include "counts/row_reader.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// Only multinomials and Dirichlet-multinomials can be the components of one mixture.
std::optional<Model> as_one_mixture(const std::vector<Model>& models, const Vector& priors) {
  Index components = 0;
  bool overdispersed = false;
  for (const Model& model : models) {
    const bool is_component =
        model.name() == "multinomial-mixture" || model.name().starts_with("dirichlet-multinomial");
    if (!is_component) return std::nullopt;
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

CountsView Classifier::informative(const CountsView& counts) const {
  require_categories(models_.front(), counts.reader().columns);
  if (std::ranges::count(known_, false) == 0) return counts;
  RowReader known = counts.reader();
  known.read = [this, read = counts.reader().read](Index i, std::vector<Cell>& space) {
    const std::span<const Cell> cells = read(i, space);
    if (space.size() < cells.size()) space.resize(cells.size());
    Cell* next = space.data();
    for (const Cell cell : cells) {
      *next = cell;
      next += known_[cell.column] ? 1 : 0;
    }
    return std::span<const Cell>(space.data(), next);
  };
  return CountsView(std::move(known));
}

Matrix Classifier::by_class(Matrix memberships) const {
  if (memberships.cols() == classes()) return memberships;
  Matrix shares(memberships.rows(), classes());
  for (Index c = 0, first = 0; c < classes(); first += models_[c++].components()) {
    shares.col(c) = memberships.middleCols(first, models_[c].components()).rowwise().sum();
  }
  return shares;
}

Matrix Classifier::discriminants(const CountsView& counts, const Execution& execution) const {
  const CountsView rows = informative(counts);
  require_output_size(rows.reader().rows, classes());
  Matrix scores(rows.reader().rows, classes());
  for (Index c = 0; c < classes(); ++c) {
    scores.col(c) = models_[c].logpmf(rows, execution).array() + std::log(priors_[c]);
  }
  return scores;
}

Matrix Classifier::probabilities(const CountsView& counts, const Execution& execution) const {
  if (joint_) return by_class(joint_->memberships(informative(counts), execution));
  Matrix shares = discriminants(counts, execution);
  const Vector totals = normalize_log_joint(shares);
  for (Index i = 0; i < totals.size(); ++i) {
    require(totals[i] > -kInfinity, "row ", i, " has probability 0 in every class");
  }
  return shares;
}

IntVector Classifier::predict(const CountsView& counts, const Execution& execution) const {
  return most_probable(probabilities(counts, execution));
}

bool Classifier::is_linear() const {
  return std::ranges::all_of(models_, [](const Model& model) {
    return model.components() == 1 && model.kind().spread(model, 0).weight == 0;
  });
}

Matrix Classifier::coefficients() const {
  require(is_linear(), "the rule is linear only where each class is a single multinomial");
  return Matrix::NullaryExpr(classes(), std::ssize(known_), [&](Index c, Index j) {
    return known_[j] ? std::log(models_[c].probs()(0, j)) : 0;
  });
}

}  // namespace mixinfer
