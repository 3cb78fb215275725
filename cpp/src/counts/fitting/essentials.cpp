#include "counts/fitting/essentials.hpp"

#include "counts/distinct_rows.hpp"
#include "counts/model_kind.hpp"

namespace mixinfer {

Essentials::Essentials(const Table& whole, const Execution& execution) : whole_(whole) {
  const auto is_used = [&](Index i) { return whole.frequency[i] > 0 && whole.total[i] > 0; };
  bool all_used = (whole.column_totals.array() > 0).all();
  for (Index i = 0; i < whole.rows(); ++i) all_used = all_used && is_used(i);
  if (all_used) return;

  std::vector<std::uint32_t> new_column(whole.columns);
  for (Index j = 0; j < whole.columns; ++j) {
    new_column[j] = static_cast<std::uint32_t>(kept_columns_.size());
    if (whole.column_totals[j] > 0) kept_columns_.push_back(j);
  }
  SparseRows rows{.columns = std::ssize(kept_columns_)};
  rows.reserve(whole.rows(), whole.cells.size());
  for (Index i = 0; i < whole.rows(); ++i) {
    if (is_used(i)) rows.add_row(whole.row(i), whole.frequency[i]);
  }
  for (Cell& cell : rows.cells) cell.column = new_column[cell.column];
  // The order of the rows follows their contents, which renumbering the columns may have changed.
  IntVector places;
  reduced_.emplace(distinct_rows(std::move(rows), places, execution));
}

Model Essentials::narrow(const Model& model) const { return convert(model, false); }
Model Essentials::widen(const Model& model) const { return convert(model, true); }

Model Essentials::convert(const Model& model, bool widening) const {
  if (table().columns == whole_.columns) return model;
  const Layout layout(model.kind().fields(), model.components(),
                      widening ? whole_.columns : table().columns);
  Vector parameters = Vector::Zero(layout.size());
  for (std::size_t b = 0; b < layout.blocks().size(); ++b) {
    const auto from = model.layout().blocks()[b].of(model.parameters());
    auto to = layout.blocks()[b].of(parameters);
    if (layout.blocks()[b].field.kind != FieldKind::categories) {
      to = from;
    } else if (widening) {
      to(kept_columns_) = from;
    } else {
      to = from(kept_columns_).cwiseMax(kFloor);
      to /= to.sum();
    }
  }
  return {model.kind(), layout.components(), layout.categories(), std::move(parameters)};
}

}  // namespace mixinfer
