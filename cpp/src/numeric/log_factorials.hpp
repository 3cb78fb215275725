#pragma once

#include <array>
#include <cstdint>

#include "numeric/elementary.hpp"

namespace mixinfer {

inline constexpr Index kTabulated = 1024;

/// log(i!) for i below `kTabulated`, with a vector's padding on either side.
inline const double* log_factorials() {
  static const auto table = [] {
    std::array<double, kTabulated + 2 * kMaxLanes> values{};
    for (Index i = 2; i < kTabulated; ++i) {
      values[kMaxLanes + i] = simd::log_gamma(static_cast<double>(i + 1));
    }
    return values;
  }();
  return table.data() + kMaxLanes;
}

MIXINFER_INLINE double log_factorial(const double* table, std::int64_t count) {
  return count < kTabulated ? table[count] : simd::log_gamma(static_cast<double>(count + 1));
}

}  // namespace mixinfer
