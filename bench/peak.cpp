// Prints one core's peak rates: double-precision operations, then bytes read, each per second.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

namespace {

using Wide = double __attribute__((vector_size(64)));
volatile double sink = 1;

template <class Job>
double least_seconds(const Job& job) {
  double least = 1e9;
  for (int run = 0; run < 7; ++run) {
    const auto start = std::chrono::steady_clock::now();
    job();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count());
  }
  return least;
}

}  // namespace

int main() {
  constexpr int kChains = 12;
  constexpr int kSteps = 10'000'000;
  const double arithmetic = least_seconds([] {
    Wide chains[kChains];
    for (Wide& chain : chains) chain = Wide{} + sink;
    const Wide factor = Wide{} + 1e-9 * sink;
    for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
      for (Wide& chain : chains) chain = chain * factor + factor;
    }
    for (const Wide& chain : chains) {
      for (int lane = 0; lane < 8; ++lane) sink = sink + chain[lane];
    }
  });

  const std::vector<Wide> memory(8'000'000, Wide{} + sink);
  const double reading = least_seconds([&] {
    Wide sum{};
    for (const Wide& value : memory) sum += value;
    for (int lane = 0; lane < 8; ++lane) sink = sink + sum[lane];
  });
  std::printf("%g %g\n", 16.0 * kChains * kSteps / arithmetic, 64.0 * memory.size() / reading);
}
