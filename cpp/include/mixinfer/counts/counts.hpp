#pragma once

#include <memory>
#include <vector>

#include "mixinfer/counts/counts_view.hpp"
#include "mixinfer/numeric/execution.hpp"

namespace mixinfer {

struct SparseRows;
struct Table;

inline constexpr Index kMaxCategories = 100'000'000;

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
  /// `frequencies` says how often each row occurred; without it, once.
  explicit Counts(const CountsView& values, const VectorView& frequencies = Vector(),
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

  explicit Counts(SparseRows rows, const Execution& execution = {});
  /// The distinct rows.
  const Table& table() const;
  /// For each row, its place in `table()`.
  const IntVector& table_rows() const;

 private:
  struct Data;

  std::shared_ptr<const Data> data_;
};

}  // namespace mixinfer
