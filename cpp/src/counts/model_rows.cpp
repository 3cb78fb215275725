// What a model says about each row. Rows go through in blocks that fit a cache, on all threads.

#include <algorithm>

#include "counts/dense_rows.hpp"
#include "counts/model_kind.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// A table of either kind, as something to cut blocks from.
struct RowSource {
  explicit RowSource(const Counts& counts)
      : rows(counts.rows()),
        columns(counts.categories()),
        cells(std::ssize(counts.table().cells) / std::max<Index>(1, counts.table().rows())),
        read([&](Index first, Index last) {
          SparseRows block{.columns = counts.categories()};
          for (Index i = first; i < last; ++i) {
            block.add_row(counts.table().row(counts.table_rows()[i]), 1);
          }
          return block;
        }) {}

  explicit RowSource(const IntMatrixView& values)
      : rows(values.rows()),
        columns(values.cols()),
        cells(columns),
        read([&](Index first, Index last) {
          SparseRows block{.columns = values.cols()};
          block.reserve(last - first, require_counts(values, first, last, {}));
          std::vector<Cell> space;
          for (Index i = first; i < last; ++i) block.add_row(cells_of_row(values, i, space), 1);
          return block;
        }) {}

  Index rows;
  Index columns;
  /// In a typical row.
  Index cells;
  std::function<SparseRows(Index, Index)> read;
};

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
Result for_each_row(const Model& model, const RowSource& source, Index width, Fill fill,
                    const Execution& execution) {
  require_categories(model, source.columns);
  require_output_size(source.rows, width);
  Result result(source.rows, width);
  prefer_huge_pages(result.data(), result.size());
  // A block has enough cells to repay setting up the model's tables for it.
  const Index size = std::max<Index>(30'000, 4 * source.columns) / (source.cells + 10) + 1;
  const double work = static_cast<double>(source.rows * (source.cells + 10 + width));
  const Loop blocks{(source.rows + size - 1) / size, "evaluating", 3e-9 * work};
  // Of several bad rows the first is reported, whichever thread comes upon one.
  std::vector<std::exception_ptr> failures(blocks.tasks);
  parallel_for(blocks, execution, [&](Index block, const Execution& inner) {
    const Index first = block * size;
    const Index last = std::min(source.rows, first + size);
    try {
      const Table table(source.read(first, last));
      auto out = Matrix::Map(result.data() + first * width, last - first, width);
      fill({model, *model.kind().likelihood(table), first, inner}, out);
    } catch (const InvalidInput&) {
      failures[block] = std::current_exception();
    }
  });
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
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

Vector Model::logpmf(const Counts& counts, const Execution& execution) const {
  return for_each_row<Vector>(*this, RowSource(counts), 1, fill_logpmf, execution);
}

Vector Model::logpmf(const IntMatrixView& counts, const Execution& execution) const {
  return for_each_row<Vector>(*this, RowSource(counts), 1, fill_logpmf, execution);
}

Matrix Model::memberships(const Counts& counts, const Execution& execution) const {
  return for_each_row<Matrix>(*this, RowSource(counts), components(), fill_memberships, execution);
}

Matrix Model::memberships(const IntMatrixView& counts, const Execution& execution) const {
  return for_each_row<Matrix>(*this, RowSource(counts), components(), fill_memberships, execution);
}

Matrix Model::score(const Counts& counts, const Execution& execution) const {
  return for_each_row<Matrix>(*this, RowSource(counts), layout_->theta_size(), fill_score,
                              execution);
}

Matrix Model::score(const IntMatrixView& counts, const Execution& execution) const {
  return for_each_row<Matrix>(*this, RowSource(counts), layout_->theta_size(), fill_score,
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
