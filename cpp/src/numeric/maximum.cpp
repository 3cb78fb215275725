#include "numeric/maximum.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace mixinfer {

// Brent's method: the vertex of a parabola through the three best points while its steps keep
// shrinking, else a golden section.
Probe find_maximum(const std::function<double(double)>& f, Interval range, double tolerance) {
  constexpr double kGolden = 2 - std::numbers::phi;
  const double start = range.low + kGolden * (range.high - range.low);
  Probe best{start, f(start)};
  Probe second = best;
  Probe third = best;
  double step = 0;
  double earlier_step = 0;
  while (true) {
    const double least = tolerance / 2 + 2 * kEpsilon * std::abs(best.at);
    const double below = range.low - best.at;
    const double above = range.high - best.at;
    const double wider = above > -below ? above : below;
    if (!(std::abs(wider) > 2 * least)) return best;

    const double a = (best.at - second.at) * (best.value - third.value);
    const double b = (best.at - third.at) * (best.value - second.value);
    const double vertex = ((best.at - third.at) * b - (best.at - second.at) * a) / (2 * (a - b));
    if (std::abs(vertex) < std::abs(earlier_step) / 2 && vertex > below && vertex < above) {
      const bool crowded = vertex < below + 2 * least || vertex > above - 2 * least;
      earlier_step = std::exchange(step, crowded ? std::copysign(least, wider) : vertex);
    } else {
      earlier_step = wider;
      step = kGolden * wider;
    }
    const double at = best.at + (std::abs(step) < least ? std::copysign(least, step) : step);
    Probe next{at, f(at)};

    if (next.value > best.value) std::swap(next, best);
    (next.at < best.at ? range.low : range.high) = next.at;
    if (next.value >= second.value || second.at == best.at) {
      third = std::exchange(second, next);
    } else if (next.value >= third.value || third.at == best.at || third.at == second.at) {
      third = next;
    }
  }
}

}  // namespace mixinfer
