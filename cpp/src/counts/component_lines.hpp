// For sparse rows a vector runs across components, so each column needs a line of them.
#pragma once

#include <algorithm>

#include "numeric/platform.hpp"

namespace mixinfer {

/// Keeps a lambda inside the vector kernel that calls it, under Clang too.
template <class Kernel, class... Arguments>
MIXINFER_INLINE void inlined(const Kernel& kernel, const Arguments&... arguments) {
  kernel(arguments...);
}

/// Copies between a matrix with a row for each component, and lines of `stride` doubles, one for
/// each of its columns.
struct ComponentLines {
  explicit ComponentLines(Index count)
      : components(count), stride(count <= 4 ? 4 : padded(count)) {}

  void arrange(const MatrixView& matrix, double* lines) const;
  void collect(const double* lines, Eigen::Ref<Matrix> matrix) const;

  /// Runs `kernel(lanes)` with the widest vectors that divide a line.
  template <class Kernel>
  void across(const Kernel& kernel) const {
    vectorized([&](auto lanes) {
      constexpr std::integral_constant<int, std::min(4, decltype(lanes)::value)> kNarrow;
      if (stride == 4) return inlined(kernel, kNarrow);
      inlined(kernel, lanes);
    });
  }

  Index components;
  Index stride;
};

}  // namespace mixinfer
