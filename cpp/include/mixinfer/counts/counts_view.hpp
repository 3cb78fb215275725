#pragma once

#include <concepts>
#include <memory>
#include <span>
#include <string>

#include "mixinfer/numeric/errors.hpp"
#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

class Counts;
struct RowReader;

inline constexpr double kMaxCount = 4'294'967'295;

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

/// The types of cell that are read without a copy.
template <class T>
concept CellType =
    std::same_as<T, std::int32_t> || std::same_as<T, std::int64_t> || std::same_as<T, double>;

/// An argument that is rows of counts in any form. It reads them where they lie, so it must not
/// outlive them. Cells must be whole numbers from 0 to `kMaxCount`; whatever reads the view throws
/// `InvalidCell` for the first that is not.
class CountsView {
 public:
  CountsView(const Counts& counts);
  CountsView(const SparseCounts& values);
  /// Any Eigen matrix or expression. Only a row-major one of a `CellType` needs no copy.
  template <class Derived>
  CountsView(const Eigen::MatrixBase<Derived>& values) {
    using Scalar = typename Derived::Scalar;
    using Kept = std::conditional_t<CellType<Scalar>, Scalar, double>;
    read_dense(std::make_shared<const Dense<Kept>>(values.template cast<Kept>()));
  }
  /// The arrays of a compressed sparse row matrix. `Place` is a signed integer of 32 or 64 bits.
  template <class Place, CellType Value>
  CountsView(Index columns, std::span<const Place> row_starts,
             std::span<const Place> column_indices, std::span<const Value> values);

  // For the library's own use.

  explicit CountsView(RowReader reader);
  const RowReader& reader() const { return *reader_; }

 private:
  template <class Value>
  using Dense =
      Eigen::Ref<const Eigen::Matrix<Value, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

  template <class Value>
  void read_dense(const std::shared_ptr<const Dense<Value>>& values);

  std::shared_ptr<const RowReader> reader_;
};

}  // namespace mixinfer
