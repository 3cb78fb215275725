#include "counts/component_lines.hpp"

#include <array>

namespace mixinfer {
namespace {

/// Calls `copy(first, width, stride)` on each group of components. With a constant stride, the
/// compiler transposes in vector registers.
template <class Copy>
void for_groups_of_components(Index stride, const Copy& copy) {
  vectorized([&] {
    constexpr std::integral_constant<Index, 4> kFour;
    constexpr std::integral_constant<Index, kMaxLanes> kWhole;
    if (stride == kFour) return inlined(copy, 0, kFour, kFour);
    if (stride == kWhole) return inlined(copy, 0, kWhole, kWhole);
    for (Index first = 0; first < stride; first += kWhole) inlined(copy, first, kWhole, stride);
  });
}

/// The rows of a group of components. Spare lanes repeat the last component.
template <Index Width, class View>
MIXINFER_INLINE auto rows_of_group(View& matrix, Index first) {
  std::array<decltype(matrix.row(0).data()), Width> rows{};
  for (Index l = 0; l < Width; ++l)
    rows[l] = matrix.row(std::min(first + l, matrix.rows() - 1)).data();
  return rows;
}

}  // namespace

void ComponentLines::arrange(const MatrixView& matrix, double* lines) const {
  for_groups_of_components(stride, [&](Index first, auto width, auto step) {
    constexpr Index kWidth = decltype(width)::value;
    const auto rows = rows_of_group<kWidth>(matrix, first);
    const Index columns = matrix.cols();
    MIXINFER_SIMD
    for (Index j = 0; j < columns; ++j) {
      MIXINFER_UNROLL
      for (Index l = 0; l < kWidth; ++l) lines[j * step + first + l] = rows[l][j];
    }
  });
}

// Spare lanes come first, so that the last component overwrites them.
void ComponentLines::collect(const double* lines, Eigen::Ref<Matrix> matrix) const {
  for_groups_of_components(stride, [&](Index first, auto width, auto step) {
    constexpr Index kWidth = decltype(width)::value;
    const auto rows = rows_of_group<kWidth>(matrix, first);
    const Index columns = matrix.cols();
    MIXINFER_SIMD
    for (Index j = 0; j < columns; ++j) {
      MIXINFER_UNROLL
      for (Index l = kWidth - 1; l >= 0; --l) rows[l][j] = lines[j * step + first + l];
    }
  });
}

}  // namespace mixinfer
