#include "numeric/product.hpp"

#include <algorithm>
#include <array>

#include "numeric/platform.hpp"

namespace mixinfer {
namespace {

constexpr Index kDepthBlock = 128;

struct Operands {
  const double* a;
  Index a_row_step;
  Index a_depth_step;
  const double* b;
  Index b_step;
  double* out;
  Index out_step;
  Index rows;
  Index depth;
  Index columns;
  bool lower_only;
};

/// Adds a tile of Rows by Packs vectors, held in registers, of which `width` columns are real.
template <int Lanes, int Rows, int Packs>
MIXINFER_INLINE void add_tile(const Operands& in, Index row, const double* panel, Index width) {
  Pack<Lanes> sums[Rows][Packs];
  const double* a = in.a + row * in.a_row_step;
  for (Index d = 0; d < in.depth; ++d, a += in.a_depth_step) {
    Pack<Lanes> b[Packs];
    MIXINFER_UNROLL
    for (Index p = 0; p < Packs; ++p) b[p].load(panel + (d * Packs + p) * Lanes);
    MIXINFER_UNROLL
    for (Index r = 0; r < Rows; ++r) {
      MIXINFER_UNROLL
      for (Index p = 0; p < Packs; ++p) sums[r][p].lanes += a[r * in.a_row_step] * b[p].lanes;
    }
  }
  alignas(64) double tile[Rows][Packs * Lanes];
  MIXINFER_UNROLL
  for (Index r = 0; r < Rows; ++r) {
    MIXINFER_UNROLL
    for (Index p = 0; p < Packs; ++p) sums[r][p].store(&tile[r][p * Lanes]);
  }
  for (Index r = 0; r < Rows; ++r) {
    double* out = in.out + (row + r) * in.out_step;
    MIXINFER_SIMD
    for (Index j = 0; j < Index{Packs} * Lanes; ++j) {
      if (j < width) out[j] += tile[r][j];
    }
  }
}

/// Adds the columns from `column` that Packs vectors hold, and returns their number.
template <int Lanes, int Packs>
MIXINFER_INLINE Index add_panel(Operands in, Index column) {
  constexpr Index kWidth = Index{Packs} * Lanes;
  constexpr int kRows = Lanes == 8 ? 8 : 4;
  const Index width = std::min(kWidth, in.columns - column);
  alignas(64) double panel[kDepthBlock * kWidth];
  for (Index d = 0; d < in.depth; ++d) {
    const double* b = in.b + d * in.b_step + column;
    MIXINFER_SIMD
    for (Index j = 0; j < kWidth; ++j) panel[d * kWidth + j] = j < width ? b[j] : 0;
  }
  in.out += column;
  Index row = in.lower_only ? column : 0;
  for (; row + kRows <= in.rows; row += kRows) add_tile<Lanes, kRows, Packs>(in, row, panel, width);
  for (; row + 2 <= in.rows; row += 2) add_tile<Lanes, 2, Packs>(in, row, panel, width);
  if (row < in.rows) add_tile<Lanes, 1, Packs>(in, row, panel, width);
  return width;
}

void multiply(const Operands& whole) {
  vectorized([&](auto lanes) {
    constexpr int kLanes = decltype(lanes)::value;
    for (Index first = 0; first < whole.depth; first += kDepthBlock) {
      Operands in = whole;
      in.a += first * in.a_depth_step;
      in.b += first * in.b_step;
      in.depth = std::min(kDepthBlock, whole.depth - first);
      for (Index column = 0; column < in.columns;) {
        const Index packs = (in.columns - column + kLanes - 1) / kLanes;
        column += packs >= 3   ? add_panel<kLanes, 3>(in, column)
                  : packs == 2 ? add_panel<kLanes, 2>(in, column)
                               : add_panel<kLanes, 1>(in, column);
      }
    }
  });
}

void multiply_transposed(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix>& out,
                         bool lower_only) {
  eigen_assert(a.rows() == b.rows() && out.rows() == a.cols() && out.cols() == b.cols());
  multiply({a.data(), 1, a.outerStride(), b.data(), b.outerStride(), out.data(), out.outerStride(),
            a.cols(), a.rows(), b.cols(), lower_only});
}

}  // namespace

void add_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out) {
  eigen_assert(a.cols() == b.rows() && out.rows() == a.rows() && out.cols() == b.cols());
  multiply({a.data(), a.outerStride(), 1, b.data(), b.outerStride(), out.data(), out.outerStride(),
            a.rows(), a.cols(), b.cols(), false});
}

void add_cross_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out) {
  multiply_transposed(a, b, out, false);
}

void add_lower_cross_product(const MatrixView& a, const MatrixView& b, Eigen::Ref<Matrix> out) {
  multiply_transposed(a, b, out, true);
}

void mirror_lower(Eigen::Ref<Matrix> matrix) {
  for (Index i = 1; i < matrix.rows(); ++i) {
    for (Index j = 0; j < i; ++j) matrix(j, i) = matrix(i, j);
  }
}

}  // namespace mixinfer
