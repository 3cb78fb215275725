#include "mixinfer/counts/counts.hpp"

#include <algorithm>

#include "counts/dense_rows.hpp"
#include "counts/distinct_rows.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr double kMaxDenseCells = 2e9;

/// A reader that has yet to be told how to read.
RowReader checked_shape(Index rows, Index columns, const VectorView& frequencies) {
  require(columns >= 2, "counts need a column for each of at least 2 categories; got ", columns);
  require<LimitExceeded>(columns <= kMaxCategories, "counts may have at most ", kMaxCategories,
                         " categories; got ", columns);
  require(frequencies.size() == 0 || frequencies.size() == rows, "frequencies has ",
          frequencies.size(), " entries for ", rows, " rows");
  for (Index i = 0; i < frequencies.size(); ++i) {
    require(frequencies[i] >= 0 && frequencies[i] <= 1e15, "frequencies[", i,
            "] must lie between 0 and 1e15; got ", frequencies[i]);
  }
  return {columns, frequencies.size() == 0 ? Vector::Ones(rows) : Vector(frequencies)};
}

template <class View>
RowReader dense_reader(const View& values, const VectorView& frequencies,
                       const Execution& execution) {
  RowReader reader = checked_shape(values.rows(), values.cols(), frequencies);
  require_counts(values, 0, values.rows(), execution);
  reader.read = [&](Index i, std::vector<Cell>& space) { return cells_of_row(values, i, space); };
  return reader;
}

}  // namespace

InvalidCell::InvalidCell(Index cell_row, Index cell_column, const std::string& cell_problem)
    : InvalidInput(text("row ", cell_row, ", column ", cell_column, ": ", cell_problem)),
      row(cell_row),
      column(cell_column),
      problem(cell_problem) {}

ClusterSizes tally_sizes(const IntVectorView& trials) {
  ClusterSizes sizes;
  for (const std::int64_t size : trials) {
    if (sizes.empty() || sizes.back().trials != size) sizes.push_back({size, 0});
    ++sizes.back().clusters;
  }
  merge_equal_sizes(sizes);
  return sizes;
}

struct Counts::Data {
  Data(RowReader rows, const Execution& execution)
      : table(distinct_rows(rows, places, execution)), frequencies(std::move(rows.frequencies)) {}

  std::vector<Index> places;
  Table table;
  Vector frequencies;
};

Counts::Counts(RowReader&& rows, const Execution& execution)
    : data_(std::make_shared<Data>(std::move(rows), execution)) {}

Counts::Counts(const SparseRows& rows, const Execution& execution)
    : Counts(RowReader{rows.columns, Vector::Map(rows.frequency.data(), rows.rows()),
                       [&](Index i, std::vector<Cell>& /*space*/) { return rows.row(i); }},
             execution) {}

Counts::Counts(const IntMatrixView& values, const VectorView& frequencies,
               const Execution& execution)
    : Counts(dense_reader(values, frequencies, execution), execution) {}

Counts Counts::from_int32(const Int32MatrixView& values, const VectorView& frequencies,
                          const Execution& execution) {
  return {dense_reader(values, frequencies, execution), execution};
}

Counts Counts::from_reals(const MatrixView& values, const VectorView& frequencies,
                          const Execution& execution) {
  return {dense_reader(values, frequencies, execution), execution};
}

Counts Counts::from_sparse(const SparseCounts& values, const VectorView& frequencies,
                           const Execution& execution) {
  const IntVector& starts = values.row_starts;
  const Index cells = values.values.size();
  const Index count = starts.size() - 1;
  require(count >= 0 && starts[0] == 0 && starts[count] == cells &&
              values.column_indices.size() == cells &&
              (starts.tail(count).array() >= starts.head(count).array()).all(),
          "row_starts must rise from 0 to the number of values and of column_indices");
  RowReader reader = checked_shape(count, values.columns, frequencies);
  const bool all_counts = are_counts(values.values);
  for (Index i = 0; i < count; ++i) {
    std::int64_t previous = -1;
    for (Index at = starts[i]; at < starts[i + 1]; ++at) {
      const std::int64_t column = values.column_indices[at];
      require(column > previous && column < values.columns, "the column indices of row ", i,
              " must rise strictly and stay below ", values.columns);
      previous = column;
      if (!all_counts) require_count(values.values[at], i, column);
    }
  }
  reader.read = [&](Index i, std::vector<Cell>& space) {
    space.resize(starts[i + 1] - starts[i]);
    Cell* next = space.data();
    for (Index at = starts[i]; at < starts[i + 1]; ++at) {
      const auto value = static_cast<std::uint32_t>(values.values[at]);
      *next = {static_cast<std::uint32_t>(values.column_indices[at]), value};
      next += value != 0;
    }
    return std::span<const Cell>(space.data(), next);
  };
  return {std::move(reader), execution};
}

Counts Counts::from_successes(const VectorView& successes, const VectorView& trials,
                              const VectorView& frequencies) {
  require(trials.size() == successes.size(), "trials has ", trials.size(), " entries for ",
          successes.size(), " successes");
  Matrix values(successes.size(), 2);
  for (Index i = 0; i < values.rows(); ++i) {
    require(is_count(successes[i]), "row ", i, ": successes must be a count; got ", successes[i]);
    require(is_count(trials[i]), "row ", i, ": trials must be a count; got ", trials[i]);
    require(successes[i] <= trials[i], "row ", i, ": ", successes[i], " successes exceed ",
            trials[i], " trials");
    values.row(i) << successes[i], trials[i] - successes[i];
  }
  return from_reals(values, frequencies);
}

Index Counts::rows() const { return data_->frequencies.size(); }
Index Counts::categories() const { return table().columns; }
double Counts::clusters() const { return table().clusters; }
Index Counts::used_categories() const { return (column_totals().array() > 0).count(); }
const ClusterSizes& Counts::sizes() const { return table().sizes; }
const Vector& Counts::frequencies() const { return data_->frequencies; }
const Vector& Counts::column_totals() const { return table().column_totals; }
const Table& Counts::table() const { return data_->table; }
std::span<const Index> Counts::table_rows() const { return data_->places; }

IntVector Counts::row_totals() const {
  return IntVector::NullaryExpr(
      rows(), [&](Index i) { return static_cast<std::int64_t>(table().total[table_rows()[i]]); });
}

IntMatrix Counts::to_dense() const {
  require<LimitExceeded>(static_cast<double>(rows()) * categories() <= kMaxDenseCells,
                         "a dense table may have at most ", kMaxDenseCells,
                         " cells; use to_sparse");
  IntMatrix values = IntMatrix::Zero(rows(), categories());
  for (Index i = 0; i < rows(); ++i) {
    for (const Cell cell : table().row(table_rows()[i])) values(i, cell.column) = cell.count;
  }
  return values;
}

SparseCounts Counts::to_sparse() const {
  SparseCounts sparse{.columns = categories(), .row_starts = IntVector::Zero(rows() + 1)};
  for (Index i = 0; i < rows(); ++i) {
    sparse.row_starts[i + 1] = sparse.row_starts[i] + std::ssize(table().row(table_rows()[i]));
  }
  sparse.column_indices.resize(sparse.row_starts[rows()]);
  sparse.values.resize(sparse.row_starts[rows()]);
  Index at = 0;
  for (const Index place : table_rows()) {
    for (const Cell cell : table().row(place)) {
      sparse.column_indices[at] = cell.column;
      sparse.values[at++] = cell.count;
    }
  }
  return sparse;
}

Counts Counts::with_frequencies(const VectorView& frequencies) const {
  RowReader reader = checked_shape(rows(), categories(), frequencies);
  reader.read = [&](Index i, std::vector<Cell>& /*space*/) { return table().row(table_rows()[i]); };
  return {std::move(reader), {}};
}

}  // namespace mixinfer
