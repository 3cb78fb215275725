#include "counts/questions/training.hpp"

#include <algorithm>

#include "counts/model_kind.hpp"
#include "counts/questions/criteria.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// What a multinomial needs to know of each class.
struct ClassTotals {
  ClassTotals(const std::vector<ClassRows>& classes, const Execution& execution)
      : counts(Matrix::Zero(std::ssize(classes), classes.front().reader.columns)),
        clusters(Vector::Zero(counts.rows())) {
    for (const ClassRows& rows : classes) cells += static_cast<double>(rows.reader.cells);
    parallel_for({counts.rows(), {}, 1e-9 * cells}, execution,
                 [&](Index c, const Execution& inner) {
                   std::vector<Cell> space;
                   double* totals = &counts(c, 0);
                   double used = 0;
                   for (Index i = 0; i < classes[c].reader.rows; ++i) {
                     if (i % 1024 == 1023) inner.checkpoint();
                     const double frequency = classes[c].frequencies[i];
                     const std::span<const Cell> row = classes[c].reader.read(i, space);
                     for (const Cell cell : row) totals[cell.column] += frequency * cell.count;
                     used += row.empty() ? 0 : frequency;
                   }
                   clusters[c] = used;
                 });
  }

  Matrix counts;
  Vector clusters;
  double cells = 0;
};

/// The categories that occur in any class. Only these get pseudo-counts.
class SeenCategories {
 public:
  explicit SeenCategories(const Vector& totals) : places_(totals.size()) {
    for (Index j = 0; j < totals.size(); ++j) {
      places_[j] = static_cast<std::uint32_t>(seen_.size());
      if (totals[j] > 0) seen_.push_back(j);
    }
    require(!seen_.empty(), "there is nothing to learn from: no row holds a count above 0");
  }

  Counts narrow(const ClassRows& rows, const Execution& execution) const {
    if (seen_.size() == places_.size()) return rows.merged(execution);
    SparseRows kept{.columns = std::ssize(seen_)};
    std::vector<Cell> space;
    for (Index i = 0; i < rows.reader.rows; ++i) {
      kept.add_row(rows.reader.read(i, space), rows.frequencies[i]);
    }
    for (Cell& cell : kept.cells) cell.column = places_[cell.column];
    return Counts(std::move(kept), execution);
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
  Model multinomial(const VectorView& totals, double pseudo_count) const {
    std::array probs{Matrix(Matrix::Zero(1, totals.size()))};
    for (const Index j : seen_) probs[0](0, j) = totals[j] + pseudo_count;
    probs[0] /= probs[0].sum();
    return model_from_fields(model_kind("multinomial-mixture"), probs, Vector::Ones(1));
  }

 private:
  std::vector<Index> seen_;
  std::vector<std::uint32_t> places_;
};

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

std::vector<ClassRows> split_by_class(const CountsView& counts, const IntVectorView& labels,
                                      Index classes, const Execution& execution) {
  const RowReader& all = counts.reader();
  require_table_width(all.columns);
  require(labels.size() == all.rows, "labels has ", labels.size(), " entries for ", all.rows,
          " rows");
  const Index bound = classes > 0 ? classes : all.rows;
  for (Index i = 0; i < labels.size(); ++i) {
    require(labels[i] >= 0 && labels[i] < bound, "labels[", i, "] must lie between 0 and ",
            bound - 1, "; got ", labels[i]);
    classes = std::max<Index>(classes, labels[i] + 1);
  }
  require(classes >= 2, "labels must hold at least 2 classes; got ", classes, " class");
  // The cells are checked here in the given order, so that an error names the first bad row.
  for_each_block(all, {.cells = 1 << 18}, execution, [](Index, Index, const Execution&) {});
  std::vector<std::vector<Index>> members(classes);
  for (Index i = 0; i < labels.size(); ++i) {
    if (all.frequencies.empty() || all.frequencies[i] > 0) members[labels[i]].push_back(i);
  }
  std::vector<ClassRows> split(classes);
  for (Index c = 0; c < classes; ++c) {
    const Index rows = std::ssize(members[c]);
    split[c].frequencies = Vector::Ones(rows);
    if (!all.frequencies.empty())
      split[c].frequencies = Vector::Map(all.frequencies.data(), all.rows)(members[c]);
    split[c].reader = {rows, all.columns, rows * (all.cells / std::max<Index>(all.rows, 1)),
                       [&all, own = std::move(members[c])](Index i, std::vector<Cell>& space) {
                         return all.read(own[i], space);
                       }};
  }
  return split;
}

Classifier train_on(const std::vector<ClassRows>& classes, const ClassifierOptions& options,
                    const Execution& execution) {
  const Index count = std::ssize(classes);
  std::vector<SelectOptions> choices = options.models;
  if (choices.empty()) choices.push_back({.kinds = {&model_kind("dirichlet-multinomial")}});
  require(choices.size() == 1 || std::ssize(choices) == count, "models has ", choices.size(),
          " entries for ", count, " classes");
  require_pseudo_count(options.pseudo_count);
  const ClassTotals totals(classes, execution);
  const SeenCategories seen(totals.counts.colwise().sum());
  std::vector<Model> models;
  models.reserve(count);
  for (Index c = 0; c < count; ++c) {
    models.push_back(seen.multinomial(totals.counts.row(c), options.pseudo_count));
  }
  const double seconds =
      std::ranges::all_of(choices, asks_for_one_multinomial) ? 0 : 1e-7 * totals.cells;
  parallel_for({count, "classes", seconds}, execution, [&](Index c, const Execution& inner) {
    const SelectOptions& choice = choices[choices.size() == 1 ? 0 : c];
    if (totals.clusters[c] == 0 || asks_for_one_multinomial(choice)) return;
    const Fit own = fit_class(seen.narrow(classes[c], inner), choice, inner);
    models[c] = seen.widen(smoothed(own, options.pseudo_count, inner));
  });
  return {std::move(models), options.priors.size() > 0 ? options.priors : totals.clusters};
}

Classifier train_classifier(const CountsView& counts, const IntVectorView& labels,
                            const ClassifierOptions& options, const Execution& execution) {
  return train_on(split_by_class(counts, labels, 0, execution), options, execution);
}

}  // namespace mixinfer
