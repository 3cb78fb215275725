// Everything that depends on the compiler, the processor or the system, with a portable branch.
#pragma once

#include <type_traits>
#include <vector>

#include "mixinfer/numeric/types.hpp"

#if defined(__clang__)
// Clang flattens one level of calls only, so each level has to pass it on.
#define MIXINFER_INLINE [[gnu::always_inline, gnu::flatten]] inline
#elif defined(__GNUC__)
#define MIXINFER_INLINE [[gnu::always_inline]] inline
#else
#define MIXINFER_INLINE inline
#endif

#if defined(__GNUC__)
#define MIXINFER_PRAGMA(text) _Pragma(#text)
/// Before a loop whose iterations are independent.
#define MIXINFER_SIMD MIXINFER_PRAGMA(omp simd)
/// The same, for a loop that adds to the named variables.
#define MIXINFER_SIMD_SUM(...) MIXINFER_PRAGMA(omp simd reduction(+ : __VA_ARGS__))
#define MIXINFER_UNROLL MIXINFER_PRAGMA(GCC unroll 16)
#else
#define MIXINFER_SIMD
#define MIXINFER_SIMD_SUM(...)
#define MIXINFER_UNROLL
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#define MIXINFER_X86_DISPATCH
#endif

namespace mixinfer {

/// The cores that this process may run on.
int available_cores();

/// Doubles in the widest vector that this processor has: 2, 4 or 8. The environment variable
/// MIXINFER_MAX_LANES lowers it, so that one machine can test every path.
int vector_lanes();

void advise_huge_pages(void* start, std::size_t bytes);

/// Before the first write to a large array: fewer page faults make filling it several times
/// quicker.
template <class Element>
void prefer_huge_pages(Element* start, Index size) {
  constexpr std::size_t kLarge = std::size_t{4} << 20;
  if (size * sizeof(Element) >= kLarge) advise_huge_pages(start, size * sizeof(Element));
}

template <class Element>
void reserve_large(std::vector<Element>& values, Index size) {
  values.reserve(size);
  prefer_huge_pages(values.data(), size);
}

template <class Element>
std::vector<Element> large_vector(Index size, const Element& value) {
  std::vector<Element> values;
  reserve_large(values, size);
  values.assign(size, value);
  return values;
}

/// Starts to bring memory into the cache.
inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
  __builtin_prefetch(address);
#endif
}

inline constexpr Index kMaxLanes = 8;

/// `size` rounded up to whole vectors of any width.
constexpr Index padded(Index size) { return (size + kMaxLanes - 1) / kMaxLanes * kMaxLanes; }

#if defined(__GNUC__)
namespace detail {
template <int Lanes>
struct Register {
  using Type [[gnu::vector_size(Lanes * sizeof(double))]] = double;
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Type value;
  };
};
}  // namespace detail
#endif

/// One vector register of doubles, for kernels that a compiler cannot find from a plain loop.
/// `lanes` starts at zero and has +, -, * and /, with another pack's or with a double.
template <int Lanes>
struct Pack {
#if defined(__GNUC__)
  using Unaligned = typename detail::Register<Lanes>::Unaligned;
  typename detail::Register<Lanes>::Type lanes{};

  MIXINFER_INLINE void load(const double* from) {
    lanes = reinterpret_cast<const Unaligned*>(from)->value;
  }
  MIXINFER_INLINE void store(double* to) const { reinterpret_cast<Unaligned*>(to)->value = lanes; }
#else
  using Array = Eigen::Array<double, Lanes, 1>;
  Array lanes = Array::Zero();

  void load(const double* from) { lanes = Array::Map(from); }
  void store(double* to) const { Array::Map(to) = lanes; }
#endif

  MIXINFER_INLINE void load(const float* from) {
    MIXINFER_UNROLL
    for (int lane = 0; lane < Lanes; ++lane) lanes[lane] = from[lane];
  }
  MIXINFER_INLINE double sum() const {
    double total = 0;
    for (int lane = 0; lane < Lanes; ++lane) total += lanes[lane];
    return total;
  }
};

namespace detail {

template <int Lanes, class Kernel>
MIXINFER_INLINE auto run_with_lanes(const Kernel& kernel) {
  if constexpr (std::is_invocable_v<const Kernel&>) {
    return kernel();
  } else {
    return kernel(std::integral_constant<int, Lanes>{});
  }
}

#ifdef MIXINFER_X86_DISPATCH
template <class Kernel>
[[gnu::target("avx2,fma"), gnu::flatten]] auto run_avx2(const Kernel& kernel) {
  return run_with_lanes<4>(kernel);
}

template <class Kernel>
#ifdef __clang__
[[gnu::target("avx512f,avx512dq,avx512vl,avx512bw,fma"), clang::min_vector_width(512)]]
#else
[[gnu::target("avx512f,avx512dq,avx512vl,avx512bw,fma,prefer-vector-width=512")]]
#endif
[[gnu::flatten]] auto run_avx512(const Kernel& kernel) {
  return run_with_lanes<8>(kernel);
}
#endif

}  // namespace detail

/// Runs `kernel()` or `kernel(lanes)`, compiled for the widest vectors that the processor has.
/// All that it calls is inlined and compiled three times, so keep it to loops over pointers;
/// Eigen's own expressions gain nothing here. For Clang, mark `MIXINFER_INLINE` each function that
/// lies between the kernel and its loops.
template <class Kernel>
auto vectorized(const Kernel& kernel) {
#ifdef MIXINFER_X86_DISPATCH
  const int lanes = vector_lanes();
  if (lanes == 8) return detail::run_avx512(kernel);
  if (lanes == 4) return detail::run_avx2(kernel);
#endif
  return detail::run_with_lanes<2>(kernel);
}

}  // namespace mixinfer
