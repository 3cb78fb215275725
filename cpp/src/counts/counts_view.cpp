#include "mixinfer/counts/counts_view.hpp"

#include <algorithm>
#include <cmath>

#include "counts/row_reader.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

MIXINFER_INLINE bool holds_count(double value) {
  constexpr double kRounder = 0x1p52;
  const int failures =
      int{!(value >= 0)} + int{value > kMaxCount} + int{(value + kRounder) - kRounder != value};
  return failures == 0;
}

MIXINFER_INLINE bool holds_count(std::integral auto value) {
  return static_cast<std::uint64_t>(value) >> 32 == 0;
}

template <class Value>
bool are_counts(const Value* values, Index size) {
  return vectorized([&] {
    Index bad = 0;
    for (Index at = 0; at < size; ++at) bad += !holds_count(values[at]);
    return bad == 0;
  });
}

void require_count(double value, Index row, Index column) {
  if (holds_count(value)) return;
  if (std::isnan(value)) throw InvalidCell(row, column, "the value is missing");
  const char* problem = value < 0           ? " is negative, so it is not a count"
                        : value > kMaxCount ? " is past the largest count, 4294967295"
                                            : " is not a whole number, so it is not a count";
  throw InvalidCell(row, column, text(value, problem));
}

/// The cells that are not 0 among `size` checked values.
template <class Value, class ColumnOf>
std::span<const Cell> nonzero_cells(const Value* values, Index size, const ColumnOf& column_of,
                                    std::vector<Cell>& space) {
  if (std::ssize(space) < size) space.resize(size);
  Cell* next = space.data();
  // Writing every cell and keeping some avoids a branch that cannot be predicted.
  for (Index at = 0; at < size; ++at) {
    const auto count = static_cast<std::uint32_t>(values[at]);
    *next = {static_cast<std::uint32_t>(column_of(at)), count};
    next += count != 0;
  }
  return {space.data(), next};
}

template <class Place, class Value>
struct CompressedRows {
  /// Whether the columns of each of these rows rise strictly and stay in range.
  bool columns_rise(Index first, Index last) const {
    const Place* own = indices + starts[first];
    const Index size = starts[last] - starts[first];
    Index faults = vectorized([own, size, limit = static_cast<std::uint64_t>(columns)] {
      Index count = 0;
      for (Index at = 0; at < size; ++at) count += static_cast<std::uint64_t>(own[at]) >= limit;
      for (Index at = 1; at < size; ++at) count += own[at] <= own[at - 1];
      return count;
    });
    // A fall from one row to the next is no fault.
    for (Index i = first; i < last; ++i) {
      const Place at = starts[i];
      faults -= at > starts[first] && at < starts[i + 1] && indices[at] <= indices[at - 1];
    }
    return faults == 0;
  }

  void check(Index first, Index last) const {
    const Index size = starts[last] - starts[first];
    if (columns_rise(first, last) && are_counts(values + starts[first], size)) return;
    for (Index i = first; i < last; ++i) {
      require(columns_rise(i, i + 1), "the column indices of row ", i,
              " must rise strictly and stay below ", columns);
      for (Index at = starts[i]; at < starts[i + 1]; ++at) {
        require_count(static_cast<double>(values[at]), i, indices[at]);
      }
    }
  }

  std::span<const Cell> read(Index row, std::vector<Cell>& space) const {
    const Index size = starts[row + 1] - starts[row];
    const Place* own = indices + starts[row];
    return nonzero_cells(values + starts[row], size, [own](Index at) { return own[at]; }, space);
  }

  Index columns;
  const Place* starts;
  const Place* indices;
  const Value* values;
};

template <class Values>
auto span_of(const Values& values) {
  return std::span(values.data(), values.size());
}

}  // namespace

bool is_count(double value) { return holds_count(value); }

InvalidCell::InvalidCell(Index cell_row, Index cell_column, const std::string& cell_problem)
    : InvalidInput(text("row ", cell_row, ", column ", cell_column, ": ", cell_problem)),
      row(cell_row),
      column(cell_column),
      problem(cell_problem) {}

CountsView::CountsView(RowReader reader)
    : reader_(std::make_shared<const RowReader>(std::move(reader))) {}

CountsView::CountsView(const Counts& counts) {
  const Table& table = counts.table();
  const IntVector& places = counts.table_rows();
  // The rows lie scattered in the table, and are nearly always read in turn.
  const auto read = [&table, &places](Index i, std::vector<Cell>& /*space*/) {
    constexpr Index kAhead = 8;
    if (i + 2 * kAhead < places.size()) {
      prefetch(&table.starts[places[i + 2 * kAhead]]);
      prefetch_start_of(table.row(places[i + kAhead]));
    }
    return table.row(places[i]);
  };
  const Index cells = places.size() * (std::ssize(table.cells) / std::max<Index>(1, table.rows()));
  reader_ =
      std::make_shared<const RowReader>(RowReader{.rows = places.size(),
                                                  .columns = table.columns,
                                                  .cells = cells,
                                                  .read = read,
                                                  .frequencies = span_of(counts.frequencies())});
}

CountsView::CountsView(const SparseCounts& values)
    : CountsView(values.columns, span_of(values.row_starts), span_of(values.column_indices),
                 span_of(values.values)) {}

template <class Place, CellType Value>
CountsView::CountsView(Index columns, std::span<const Place> row_starts,
                       std::span<const Place> column_indices, std::span<const Value> values) {
  require(!row_starts.empty() && row_starts.front() == 0 &&
              row_starts.back() == std::ssize(values) && column_indices.size() == values.size() &&
              std::ranges::is_sorted(row_starts),
          "row_starts must rise from 0 to the number of values and of column_indices");
  const CompressedRows<Place, Value> rows{columns, row_starts.data(), column_indices.data(),
                                          values.data()};
  using Rows = CompressedRows<Place, Value>;
  reader_ = std::make_shared<const RowReader>(
      RowReader{std::ssize(row_starts) - 1, columns, std::ssize(values),
                std::bind_front(&Rows::read, rows), std::bind_front(&Rows::check, rows)});
}

template <class Value>
void CountsView::read_dense(const std::shared_ptr<const Dense<Value>>& values) {
  const Index columns = values->cols();
  const Index stride = values->outerStride();
  const auto read = [values, columns, stride](Index i, std::vector<Cell>& space) {
    return nonzero_cells(values->data() + i * stride, columns, std::identity(), space);
  };
  const auto check = [values, columns, stride](Index first, Index last) {
    const Index batch = stride == columns ? last - first : 1;
    for (Index i = first; i < last; i += batch) {
      const Value* start = values->data() + i * stride;
      if (are_counts(start, batch * columns)) continue;
      for (Index at = 0; at < batch * columns; ++at) {
        require_count(static_cast<double>(start[at]), i + at / columns, at % columns);
      }
    }
  };
  reader_ = std::make_shared<const RowReader>(
      RowReader{values->rows(), columns, values->size(), read, check});
}

template <class T>
using Span = std::span<const T>;
using std::int32_t;
using std::int64_t;
template CountsView::CountsView(Index, Span<int32_t>, Span<int32_t>, Span<int32_t>);
template CountsView::CountsView(Index, Span<int32_t>, Span<int32_t>, Span<int64_t>);
template CountsView::CountsView(Index, Span<int32_t>, Span<int32_t>, Span<double>);
template CountsView::CountsView(Index, Span<int64_t>, Span<int64_t>, Span<int32_t>);
template CountsView::CountsView(Index, Span<int64_t>, Span<int64_t>, Span<int64_t>);
template CountsView::CountsView(Index, Span<int64_t>, Span<int64_t>, Span<double>);
template void CountsView::read_dense(const std::shared_ptr<const Dense<int32_t>>&);
template void CountsView::read_dense(const std::shared_ptr<const Dense<int64_t>>&);
template void CountsView::read_dense(const std::shared_ptr<const Dense<double>>&);

}  // namespace mixinfer
