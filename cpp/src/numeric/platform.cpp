#include "numeric/platform.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <thread>

#ifdef __linux__
#include <sched.h>
#include <sys/mman.h>
#endif

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "mixinfer computes with infinities and NaN: build it without -ffast-math or -Ofast"
#endif

namespace mixinfer {
namespace {

int processor_lanes() {
#ifdef MIXINFER_X86_DISPATCH
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
    return 8;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 4;
#endif
  return 2;
}

int permitted_lanes() {
  const char* text = std::getenv("MIXINFER_MAX_LANES");
  const long limit = text == nullptr ? 8 : std::strtol(text, nullptr, 10);
  return limit >= 8 ? 8 : limit >= 4 ? 4 : 2;
}

}  // namespace

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void advise_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t kAnyPageSize = 1 << 16;
  if (std::align(kAnyPageSize, 1, start, bytes) != nullptr) madvise(start, bytes, MADV_HUGEPAGE);
#endif
}

int vector_lanes() {
  static const int lanes = std::min(processor_lanes(), permitted_lanes());
  return lanes;
}

}  // namespace mixinfer
