#include "mixinfer/counts/counts.hpp"

#include <algorithm>

#include "counts/distinct_rows.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr double kMaxDenseCells = 2e9;

Vector checked_frequencies(const RowReader& reader, const VectorView& frequencies) {
  const Index rows = reader.rows;
  require_table_width(reader.columns);
  require(frequencies.size() == 0 || frequencies.size() == rows, "frequencies has ",
          frequencies.size(), " entries for ", rows, " rows");
  for (Index i = 0; i < frequencies.size(); ++i) {
    require(frequencies[i] >= 0 && frequencies[i] <= 1e15, "frequencies[", i,
            "] must lie between 0 and 1e15; got ", frequencies[i]);
  }
  Vector checked(rows);
  prefer_huge_pages(checked.data(), rows);
  if (frequencies.size() == 0) {
    checked.setOnes();
  } else {
    checked = frequencies;
  }
  return checked;
}

}  // namespace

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
  Data(const RowReader& rows, const VectorView& given, const Execution& execution)
      : frequencies(checked_frequencies(rows, given)),
        table(distinct_rows(rows, frequencies, places, execution)) {}

  Data(SparseRows rows, const Execution& execution)
      : frequencies(Vector::Map(rows.frequency.data(), rows.rows())),
        table(distinct_rows(std::move(rows), places, execution)) {}

  Vector frequencies;
  IntVector places;
  Table table;
};

Counts::Counts(const CountsView& values, const VectorView& frequencies, const Execution& execution)
    : data_(std::make_shared<Data>(values.reader(), frequencies, execution)) {}

Counts::Counts(SparseRows rows, const Execution& execution)
    : data_(std::make_shared<Data>(std::move(rows), execution)) {}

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
  return Counts(values, frequencies);
}

Index Counts::rows() const { return data_->frequencies.size(); }
Index Counts::categories() const { return table().columns; }
double Counts::clusters() const { return table().clusters; }
Index Counts::used_categories() const { return (column_totals().array() > 0).count(); }
const ClusterSizes& Counts::sizes() const { return table().sizes; }
const Vector& Counts::frequencies() const { return data_->frequencies; }
const Vector& Counts::column_totals() const { return table().column_totals; }
const Table& Counts::table() const { return data_->table; }
const IntVector& Counts::table_rows() const { return data_->places; }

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
  return Counts(*this, frequencies);
}

}  // namespace mixinfer
