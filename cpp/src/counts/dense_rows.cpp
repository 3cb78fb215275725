#include "counts/dense_rows.hpp"

#include <cmath>

#include "numeric/platform.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kCellsPerCheckpoint = 1 << 20;

MIXINFER_INLINE bool holds_count(double value) {
  constexpr double kRounder = 0x1p52;
  const int failures =
      int{!(value >= 0)} + int{value > kMaxCount} + int{(value + kRounder) - kRounder != value};
  return failures == 0;
}

/// The cells that are not 0, or -1 if any is not a count.
template <class Scalar>
Index count_cells(const Scalar* values, Index size) {
  return vectorized([&] {
    Index nonzero = 0;
    Index bad = 0;
    for (Index j = 0; j < size; ++j) {
      nonzero += values[j] != 0;
      bad += !holds_count(static_cast<double>(values[j]));
    }
    return bad > 0 ? -1 : nonzero;
  });
}

}  // namespace

bool is_count(double value) { return holds_count(value); }

bool are_counts(const Vector& values) { return count_cells(values.data(), values.size()) >= 0; }

void require_count(double value, Index row, Index column) {
  if (holds_count(value)) return;
  if (std::isnan(value)) throw InvalidCell(row, column, "the value is missing");
  const char* problem = value < 0           ? " is negative, so it is not a count"
                        : value > kMaxCount ? " is past the largest count, 4294967295"
                                            : " is not a whole number, so it is not a count";
  throw InvalidCell(row, column, text(value, problem));
}

template <class View>
Index require_counts(const View& values, Index first, Index last, const Execution& execution) {
  const Index columns = values.cols();
  const Index batch = values.outerStride() == columns ? 1 + kCellsPerCheckpoint / columns : 1;
  Index cell_count = 0;
  for (Index i = first; i < last; i += batch) {
    execution.checkpoint();
    const auto* start = values.row(i).data();
    const Index size = std::min(batch, last - i) * columns;
    const Index used = count_cells(start, size);
    for (Index at = 0; used < 0 && at < size; ++at) {
      require_count(static_cast<double>(start[at]), i + at / columns, at % columns);
    }
    cell_count += used;
  }
  return cell_count;
}

template Index require_counts(const IntMatrixView&, Index, Index, const Execution&);
template Index require_counts(const Int32MatrixView&, Index, Index, const Execution&);
template Index require_counts(const MatrixView&, Index, Index, const Execution&);

}  // namespace mixinfer
