#include "numeric/product.hpp"

#include <algorithm>

#include "numeric/platform.hpp"

namespace mixinfer {
namespace {

/// A block of b of this depth and width stays in the second-level cache, while a few rows of a stay
/// in the first.
constexpr Index kDepthBlock = 256;
constexpr Index kColumnBlock = 240;
constexpr int kPanelPacks = 3;
/// A block of b with no more numbers than this needs no allocation.
constexpr Index kSmallBlock = 4096;

/// Entry (r, d) is at data[r * row_step + d * depth_step].
struct Strided {
  const double* data;
  Index row_step;
  Index depth_step;
};

struct Operands {
  Strided a;
  const double* b;
  Index b_step;
  double* out;
  Index out_step;
  Index rows;
  Index depth;
  Index columns;
  double sign = 1;
  bool lower_only = false;
};

/// Columns [first, last) of b, copied into panels that each hold `kPanelPacks` vectors in a row.
struct PackedColumns {
  double* data;
  Index first;
  Index last;
};

template <int Lanes>
MIXINFER_INLINE void pack_columns(const Operands& in, const PackedColumns& block) {
  constexpr Index kWidth = Index{kPanelPacks} * Lanes;
  const double sign = in.sign;
  for (Index d = 0; d < in.depth; ++d) {
    const double* from = in.b + d * in.b_step;
    double* to = block.data + d * kWidth;
    Index column = block.first;
    for (; column + kWidth <= block.last; column += kWidth, to += kWidth * in.depth) {
      MIXINFER_SIMD
      for (Index j = 0; j < kWidth; ++j) to[j] = sign * from[column + j];
    }
    if (column == block.last) continue;
    MIXINFER_SIMD
    for (Index j = 0; j < kWidth; ++j)
      to[j] = j < block.last - column ? sign * from[column + j] : 0;
  }
}

/// Adds a tile of Rows by Packs vectors, held in registers, of which `width` columns are real.
template <int Lanes, int Rows, int Packs>
MIXINFER_INLINE void add_tile(const Operands& in, Strided a, const double* panel, double* out,
                              Index width) {
  Pack<Lanes> sums[Rows][Packs];
  for (Index d = 0; d < in.depth; ++d, a.data += a.depth_step) {
    Pack<Lanes> b[Packs];
    MIXINFER_UNROLL
    for (Index p = 0; p < Packs; ++p) b[p].load(panel + (d * kPanelPacks + p) * Lanes);
    MIXINFER_UNROLL
    for (Index r = 0; r < Rows; ++r) {
      MIXINFER_UNROLL
      for (Index p = 0; p < Packs; ++p) sums[r][p].lanes += a.data[r * a.row_step] * b[p].lanes;
    }
  }
  alignas(64) double tile[Rows][Packs * Lanes];
  MIXINFER_UNROLL
  for (Index r = 0; r < Rows; ++r) {
    MIXINFER_UNROLL
    for (Index p = 0; p < Packs; ++p) sums[r][p].store(&tile[r][p * Lanes]);
  }
  for (Index r = 0; r < Rows; ++r, out += in.out_step) {
    if (width >= Index{Packs} * Lanes) {
      MIXINFER_SIMD
      for (Index j = 0; j < Index{Packs} * Lanes; ++j) out[j] += tile[r][j];
      continue;
    }
    MIXINFER_SIMD
    for (Index j = 0; j < Index{Packs} * Lanes; ++j) {
      if (j < width) out[j] += tile[r][j];
    }
  }
}

/// Adds Rows rows, from `row` on, across a block of columns.
template <int Lanes, int Rows>
MIXINFER_INLINE void add_rows(const Operands& in, Index row, const PackedColumns& block) {
  constexpr Index kWidth = Index{kPanelPacks} * Lanes;
  const Index last = in.lower_only ? std::min(block.last, row + Rows) : block.last;
  Strided a = in.a;
  a.data += row * a.row_step;
  // Entries that lie far apart would evict one another before the next panel needs them.
  alignas(64) double gathered[kDepthBlock * Rows];
  if (a.row_step == 1 && last - block.first > 2 * kWidth) {
    for (Index d = 0; d < in.depth; ++d) {
      MIXINFER_SIMD
      for (Index r = 0; r < Rows; ++r) gathered[d * Rows + r] = a.data[d * a.depth_step + r];
    }
    a = {gathered, 1, Rows};
  }
  for (Index column = block.first; column < last; column += kWidth) {
    const double* panel = block.data + (column - block.first) * in.depth;
    double* out = in.out + row * in.out_step + column;
    const Index width = last - column;
    if (width > Index{2} * Lanes) {
      add_tile<Lanes, Rows, 3>(in, a, panel, out, width);
    } else if (width > Lanes) {
      add_tile<Lanes, Rows, 2>(in, a, panel, out, width);
    } else {
      add_tile<Lanes, Rows, 1>(in, a, panel, out, width);
    }
  }
}

void add_block(const Operands& in, const PackedColumns& block) {
  vectorized([&](auto lanes) {
    constexpr int kLanes = decltype(lanes)::value;
    constexpr int kRows = kLanes == 8 ? 8 : 4;
    pack_columns<kLanes>(in, block);
    Index row = in.lower_only ? block.first : 0;
    for (; row + kRows <= in.rows; row += kRows) add_rows<kLanes, kRows>(in, row, block);
    for (; row + 2 <= in.rows; row += 2) add_rows<kLanes, 2>(in, row, block);
    if (row < in.rows) add_rows<kLanes, 1>(in, row, block);
  });
}

void multiply(const Operands& whole) {
  constexpr Index kWidestPanel = kPanelPacks * kMaxLanes;
  const Index panels = (std::min(whole.columns, kColumnBlock) + kWidestPanel - 1) / kWidestPanel;
  const Index numbers = std::min(whole.depth, kDepthBlock) * panels * kWidestPanel;
  alignas(64) double small[kSmallBlock];
  Vector large(numbers > kSmallBlock ? numbers : 0);
  double* packed = numbers > kSmallBlock ? large.data() : small;
  for (Index first = 0; first < whole.depth; first += kDepthBlock) {
    Operands in = whole;
    in.a.data += first * in.a.depth_step;
    in.b += first * in.b_step;
    in.depth = std::min(kDepthBlock, whole.depth - first);
    for (Index column = 0; column < in.columns; column += kColumnBlock) {
      add_block(in, {packed, column, std::min(in.columns, column + kColumnBlock)});
    }
  }
}

void multiply_transposed(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix>& out,
                         double sign, bool lower_only) {
  eigen_assert(a.rows() == b.rows() && out.rows() == a.cols() && out.cols() == b.cols());
  multiply({{a.data(), 1, a.outerStride()},
            b.data(),
            b.outerStride(),
            out.data(),
            out.outerStride(),
            a.cols(),
            a.rows(),
            b.cols(),
            sign,
            lower_only});
}

}  // namespace

void add_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out) {
  eigen_assert(a.cols() == b.rows() && out.rows() == a.rows() && out.cols() == b.cols());
  multiply({{a.data(), a.outerStride(), 1},
            b.data(),
            b.outerStride(),
            out.data(),
            out.outerStride(),
            a.rows(),
            a.cols(),
            b.cols()});
}

void add_cross_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out) {
  multiply_transposed(a, b, out, 1, false);
}

void subtract_cross_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out) {
  multiply_transposed(a, b, out, -1, false);
}

void add_lower_cross_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out) {
  multiply_transposed(a, b, out, 1, true);
}

Matrix zeros(Index rows, Index columns) {
  Matrix matrix(rows, columns);
  prefer_huge_pages(matrix.data(), matrix.size());
  matrix.setZero();
  return matrix;
}

void mirror_lower(Eigen::Ref<Matrix> matrix) {
  constexpr Index kBand = 32;  // rows whose columns are read together, so that they stay cached
  for (Index first = 0; first < matrix.rows(); first += kBand) {
    const Index last = std::min(matrix.rows(), first + kBand);
    for (Index j = 0; j < last; ++j) {
      for (Index i = std::max(first, j + 1); i < last; ++i) matrix(j, i) = matrix(i, j);
    }
  }
}

}  // namespace mixinfer
