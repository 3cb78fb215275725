#include "counts/questions/training.hpp"

#include <numeric>

#include "counts/model_kind.hpp"
#include "counts/questions/criteria.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// The categories that occur in any class. Only these get pseudo-counts.
class SeenCategories {
 public:
  explicit SeenCategories(const std::vector<Counts>& classes)
      : places_(classes.front().categories()) {
    Vector totals = Vector::Zero(classes.front().categories());
    for (const Counts& counts : classes) totals += counts.column_totals();
    for (Index j = 0; j < totals.size(); ++j) {
      places_[j] = static_cast<std::uint32_t>(seen_.size());
      if (totals[j] > 0) seen_.push_back(j);
    }
    require(!seen_.empty(), "there is nothing to learn from: no row holds a count above 0");
  }

  Counts narrow(const Counts& counts, const Execution& execution) const {
    if (seen_.size() == places_.size()) return counts;
    SparseRows rows = counts.table();  // NOLINT(*-slicing): its sums follow the old columns
    rows.columns = std::ssize(seen_);
    for (Cell& cell : rows.cells) cell.column = places_[cell.column];
    return Counts(std::move(rows), execution);
  }

  Model widen(const Model& model) const {
    std::vector<Matrix> fields(model.layout().fields());
    for (Index f = 0; f < model.layout().fields(); ++f) {
      fields[f] = model.layout().field(f, model.natural_parameters());
    }
    fields[0].setZero(model.components(), std::ssize(places_));
    for (Index j = 0; j < model.categories(); ++j) fields[0].col(seen_[j]) = model.probs().col(j);
    return model_from_fields(model.kind(), fields, model.weights());
  }

  /// The smoothed fit of one multinomial, which needs no search.
  Model multinomial(const Counts& counts, double pseudo_count) const {
    std::array probs{Matrix(Matrix::Zero(1, counts.categories()))};
    for (const Index j : seen_) probs[0](0, j) = counts.column_totals()[j] + pseudo_count;
    probs[0] /= probs[0].sum();
    return model_from_fields(model_kind("multinomial-mixture"), probs, Vector::Ones(1));
  }

 private:
  std::vector<Index> seen_;
  std::vector<std::uint32_t> places_;
};

/// The given rows, by their places in the table.
std::vector<Index> rows_by_place(const Counts& counts) {
  std::vector<Index> next(counts.table().rows());
  for (const Index place : counts.table_rows()) ++next[place];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), Index{0});
  std::vector<Index> rows(counts.rows());
  for (Index i = 0; i < counts.rows(); ++i) rows[next[counts.table_rows()[i]]++] = i;
  return rows;
}

bool asks_for_one_multinomial(const SelectOptions& choice) {
  return choice.kinds == std::vector{&model_kind("multinomial-mixture")} &&
         choice.components == std::vector<Index>{1};
}

/// A model that was asked for outright need not be identified: it predicts all the same.
Fit fit_class(const Counts& counts, const SelectOptions& choice, const Execution& execution) {
  const ModelKind* kind = choice.kinds.size() == 1 ? choice.kinds.front() : nullptr;
  const std::size_t sizes = choice.components.size();
  if (kind == nullptr || sizes > 1 || (sizes == 0 && kind->is_mixture())) {
    return select(counts, choice, execution).best_fit();
  }
  const Index components = sizes == 1 ? choice.components.front() : 1;
  return fit(*kind, counts,
             {.components = components, .seed = choice.seed, .effort = choice.effort}, execution);
}

}  // namespace

std::vector<Counts> split_by_class(const Counts& counts, const IntVectorView& labels, Index classes,
                                   const Execution& execution) {
  require(labels.size() == counts.rows(), "labels has ", labels.size(), " entries for ",
          counts.rows(), " rows");
  const Index bound = classes > 0 ? classes : counts.rows();
  for (Index i = 0; i < labels.size(); ++i) {
    require(labels[i] >= 0 && labels[i] < bound, "labels[", i, "] must lie between 0 and ",
            bound - 1, "; got ", labels[i]);
    classes = std::max<Index>(classes, labels[i] + 1);
  }
  require(classes >= 2, "labels must hold at least 2 classes; got ", classes, " class");
  const Table& table = counts.table();
  // Each row's place in the table, with its frequency. In the table's order they need no sorting.
  std::vector<std::vector<std::pair<Index, double>>> members(classes);
  for (const Index i : rows_by_place(counts)) {
    const Index place = counts.table_rows()[i];
    auto& own = members[labels[i]];
    if (counts.frequencies()[i] == 0) continue;
    if (own.empty() || own.back().first != place) own.emplace_back(place, 0);
    own.back().second += counts.frequencies()[i];
  }
  std::vector<Counts> split(classes, counts);
  const Loop loop{classes, {}, 4e-9 * static_cast<double>(table.cells.size())};
  parallel_for(loop, execution, [&](Index c, const Execution& inner) {
    std::size_t cells = 0;
    for (const auto& [place, frequency] : members[c]) cells += table.row(place).size();
    SparseRows own{.columns = table.columns};
    own.reserve(members[c].size(), cells);
    for (const auto& [place, frequency] : members[c]) own.add_row(table.row(place), frequency);
    split[c] = Counts(std::move(own), inner);
  });
  return split;
}

Classifier train_on(const std::vector<Counts>& classes, const ClassifierOptions& options,
                    const Execution& execution) {
  const Index count = std::ssize(classes);
  std::vector<SelectOptions> choices = options.models;
  if (choices.empty()) choices.push_back({.kinds = {&model_kind("dirichlet-multinomial")}});
  require(choices.size() == 1 || std::ssize(choices) == count, "models has ", choices.size(),
          " entries for ", count, " classes");
  require_pseudo_count(options.pseudo_count);
  const SeenCategories seen(classes);
  std::vector<Model> models;
  models.reserve(count);
  for (const Counts& counts : classes)
    models.push_back(seen.multinomial(counts, options.pseudo_count));
  Vector clusters(count);
  double cells = 0;
  for (const Counts& counts : classes) cells += static_cast<double>(counts.table().cells.size());
  parallel_for({count, "classes", 1e-7 * cells}, execution, [&](Index c, const Execution& inner) {
    clusters[c] = classes[c].clusters();
    const SelectOptions& choice = choices[choices.size() == 1 ? 0 : c];
    if (clusters[c] == 0 || asks_for_one_multinomial(choice)) return;
    const Fit own = fit_class(seen.narrow(classes[c], inner), choice, inner);
    models[c] = seen.widen(smoothed(own, options.pseudo_count, inner));
  });
  return {std::move(models), options.priors.size() > 0 ? options.priors : clusters};
}

Classifier train_classifier(const Counts& counts, const IntVectorView& labels,
                            const ClassifierOptions& options, const Execution& execution) {
  return train_on(split_by_class(counts, labels, 0, execution), options, execution);
}

}  // namespace mixinfer
