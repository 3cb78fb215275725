#include "counts/outcome_list.hpp"

#include <cmath>

#include "counts/model_kind.hpp"

namespace mixinfer {
namespace {

/// Adds every way to complete `row` with `left` trials in the columns from `first` on.
void list_outcomes(std::uint32_t first, std::uint32_t left, std::vector<Cell>& row,
                   SparseRows& outcomes) {
  if (left == 0) return outcomes.add_row(row, 1);
  for (std::uint32_t column = first; column < outcomes.columns; ++column) {
    for (std::uint32_t count = column + 1 == outcomes.columns ? left : 1; count <= left; ++count) {
      row.push_back({column, count});
      list_outcomes(column + 1, left - count, row, outcomes);
      row.pop_back();
    }
  }
}

Table all_outcomes(std::int64_t trials, Index categories) {
  SparseRows outcomes{.columns = categories};
  std::vector<Cell> row;
  list_outcomes(0, static_cast<std::uint32_t>(trials), row, outcomes);
  return Table(std::move(outcomes));
}

}  // namespace

OutcomeList::OutcomeList(const Model& model, std::int64_t trials, const Execution& execution)
    : table(all_outcomes(trials, model.categories())) {
  Matrix log_joint =
      model.kind().likelihood(table)->log_joint(model.layout(), model.parameters(), execution);
  const Vector logs =
      normalize_log_joint(log_joint) + Vector::Map(table.log_coefficient.data(), table.rows());
  probabilities = logs.unaryExpr([](double log) { return std::exp(log); });
}

}  // namespace mixinfer
