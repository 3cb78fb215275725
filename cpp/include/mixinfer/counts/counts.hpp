#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mixinfer/numeric/execution.hpp"
#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

struct RowReader;
struct SparseRows;
struct Table;

inline constexpr double kMaxCount = 4'294'967'295;
inline constexpr Index kMaxCategories = 100'000'000;

/// A cell that is not a count. Its place lets a caller with names for rows and columns use them.
struct InvalidCell : InvalidInput {
  InvalidCell(Index cell_row, Index cell_column, const std::string& cell_problem);

  Index row;
  Index column;
  std::string problem;
};

/// A matrix in compressed sparse row form. The columns of each row rise strictly.
struct SparseCounts {
  Index columns = 0;
  IntVector row_starts;
  IntVector column_indices;
  Vector values;
};

/// How many clusters have one size.
struct SizeClass {
  std::int64_t trials = 0;
  double clusters = 1;
};
using ClusterSizes = std::vector<SizeClass>;

/// Each distinct size in `trials`, in rising order, with the number of times it occurs.
ClusterSizes tally_sizes(const IntVectorView& trials);

/// An immutable table: a row for each cluster and a column for each category. Copies are cheap.
///
/// Repeated rows are stored once and in a fixed order, so no result depends on the order of the
/// rows, or on whether they came as a frequency table. Memory follows the non-zero cells.
class Counts {
 public:
  /// `frequencies` says how often each row occurred; without it, once. Cells must be whole numbers
  /// from 0 to `kMaxCount`, and `InvalidCell` names the first that is not.
  explicit Counts(const IntMatrixView& values, const VectorView& frequencies = Vector(),
                  const Execution& execution = {});
  /// The same for other types of cell.
  static Counts from_int32(const Int32MatrixView& values, const VectorView& frequencies = Vector(),
                           const Execution& execution = {});
  static Counts from_reals(const MatrixView& values, const VectorView& frequencies = Vector(),
                           const Execution& execution = {});
  static Counts from_sparse(const SparseCounts& values, const VectorView& frequencies = Vector(),
                            const Execution& execution = {});
  /// Two columns: successes and failures.
  static Counts from_successes(const VectorView& successes, const VectorView& trials,
                               const VectorView& frequencies = Vector());

  /// The shape as it was given.
  Index rows() const;
  Index categories() const;
  /// The sum of the frequencies of the rows that are not all zero.
  double clusters() const;
  /// The categories that were seen at least once.
  Index used_categories() const;
  /// Of those rows, in rising order.
  const ClusterSizes& sizes() const;

  /// These two have an entry for each row.
  const Vector& frequencies() const;
  IntVector row_totals() const;
  /// Weighted by frequency.
  const Vector& column_totals() const;
  /// The rows in their given order.
  IntMatrix to_dense() const;
  SparseCounts to_sparse() const;

  /// The same rows with other frequencies; a frequency of 0 leaves a row out of every fit.
  Counts with_frequencies(const VectorView& frequencies) const;

  // For the library's own use.

  explicit Counts(const SparseRows& rows, const Execution& execution = {});
  /// The distinct rows.
  const Table& table() const;
  /// For each row, its place in `table()`.
  std::span<const Index> table_rows() const;

 private:
  struct Data;
  Counts(RowReader&& rows, const Execution& execution);

  std::shared_ptr<const Data> data_;
};

}  // namespace mixinfer
