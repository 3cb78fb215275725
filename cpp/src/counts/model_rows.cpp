// What a model says about each row. Rows go through in blocks that fit a cache, on all threads.

#include <algorithm>

#include "counts/model_kind.hpp"
#include "counts/row_reader.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// A block of rows under a model. `first` is its place in the whole table.
struct RowBlock {
  const Model& model;
  const Likelihood& likelihood;
  Index first;
  const Execution& execution;

  const Table& table() const { return likelihood.table(); }
  Matrix log_joint(const Vector& parameters) const {
    return likelihood.log_joint(model.layout(), parameters, execution);
  }
};

using Fill = void (*)(const RowBlock&, Eigen::Ref<Matrix>);

template <class Result>
Result evaluate_rows(const Model& model, const RowReader& rows, Index width, Fill fill,
                     const Execution& execution) {
  require_categories(model, rows.columns);
  require_output_size(rows.rows, width);
  Result result(rows.rows, width);
  prefer_huge_pages(result.data(), result.size());
  Blocks blocks{.stage = "evaluating", .overhead = 10 + width};
  // A block has enough cells to repay setting up the model's tables for it.
  blocks.cells = std::max(blocks.cells, 4 * model.layout().size());
  for_each_block(rows, blocks, execution, [&](Index first, Index last, const Execution& inner) {
    SparseRows block{.columns = rows.columns};
    block.reserve(last - first, std::min(2 * blocks.cells, rows.cells));
    std::vector<Cell> space;
    for (Index i = first; i < last; ++i) block.add_row(rows.read(i, space), 1);
    const Table table(std::move(block));
    auto out = Matrix::Map(result.data() + first * width, last - first, width);
    fill({model, *model.kind().likelihood(table), first, inner}, out);
  });
  return result;
}

void fill_logpmf(const RowBlock& block, Eigen::Ref<Matrix> out) {
  Matrix joint = block.log_joint(block.model.parameters());
  out.col(0) = normalize_log_joint(joint);
  for (Index i = 0; i < out.rows(); ++i) {
    out(i, 0) = block.table().total[i] == 0 ? 0 : out(i, 0) + block.table().log_coefficient[i];
  }
}

void fill_memberships(const RowBlock& block, Eigen::Ref<Matrix> out) {
  Matrix shares = block.log_joint(block.model.parameters());
  if (normalize_log_joint(shares).minCoeff() > -kInfinity) {
    out = shares;
    return;
  }
  // For a row that no component can give, take the limit as every probability of 0 rises alike.
  Matrix limits = block.log_joint(floored(block.model.parameters()));
  for (Index l = 0; l < limits.cols(); ++l) {
    if (block.model.weights()[l] == 0) limits.col(l).setConstant(-kInfinity);
  }
  normalize_log_joint(limits);
  out = shares.array().isNaN().select(limits, shares);
}

void fill_score(const RowBlock& block, Eigen::Ref<Matrix> out) {
  const Layout& layout = block.model.layout();
  const Vector& parameters = block.model.parameters();
  if (parameters.minCoeff() == 0) {
    const Vector best = block.log_joint(parameters).rowwise().maxCoeff();
    for (Index i = 0; i < best.size(); ++i) {
      require(best[i] > -kInfinity, "row ", block.first + i, " has probability 0 under the model");
    }
  }
  const Vector at = floored(parameters);
  Matrix shares = block.log_joint(at);
  normalize_log_joint(shares);
  const ComponentScore component_score = block.likelihood.component_score(layout, at);
  Vector gradient(layout.size());
  SparseVector part;
  for (Index i = 0; i < out.rows(); ++i) {
    gradient.setZero();
    for (Index l = 0; l < layout.components(); ++l) {
      component_score(i, l, part);
      const double share = shares(i, l);
      for (const Entry& entry : part) gradient[entry.index] += share * entry.value;
    }
    out.row(i) = layout.theta_gradient(parameters, gradient);
  }
}

}  // namespace

Vector Model::logpmf(const CountsView& counts, const Execution& execution) const {
  return evaluate_rows<Vector>(*this, counts.reader(), 1, fill_logpmf, execution);
}

Matrix Model::memberships(const CountsView& counts, const Execution& execution) const {
  return evaluate_rows<Matrix>(*this, counts.reader(), components(), fill_memberships, execution);
}

Matrix Model::score(const CountsView& counts, const Execution& execution) const {
  return evaluate_rows<Matrix>(*this, counts.reader(), layout_->theta_size(), fill_score,
                               execution);
}

double Model::loglik(const Counts& counts, const Execution& execution) const {
  require_categories(*this, counts.categories());
  const Table& table = counts.table();
  Matrix rows(table.rows(), 1);
  fill_logpmf({*this, *kind_->likelihood(table), 0, execution}, rows);
  double sum = 0;
  for (Index i = 0; i < table.rows(); ++i) {
    if (table.frequency[i] > 0) sum += table.frequency[i] * rows(i, 0);
  }
  return sum;
}

}  // namespace mixinfer
