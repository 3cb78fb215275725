#include "numeric/roots.hpp"

#include <algorithm>
#include <cmath>

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

// Chandrupatla's method: inverse quadratic interpolation where it is safe, else bisection.
double find_root(const std::function<double(double)>& f, Probe a, Probe b, double tolerance) {
  if (a.value == 0 || b.value == 0) return a.value == 0 ? a.at : b.at;
  double share = 0.5;
  while (true) {
    const double at = a.at + share * (b.at - a.at);
    const Probe next{at, f(at)};
    const bool same_side = (next.value > 0) == (a.value > 0);
    const Probe c = same_side ? a : b;
    if (!same_side) b = a;
    a = next;

    const Probe& best = std::abs(a.value) < std::abs(b.value) ? a : b;
    const double margin =
        (2 * kEpsilon * std::abs(best.at) + tolerance / 2) / std::abs(b.at - a.at);
    if (!(margin < 0.5) || best.value == 0) return best.at;

    const double xi = (a.at - b.at) / (c.at - b.at);
    const double phi = (a.value - b.value) / (c.value - b.value);
    share = 0.5;
    if (phi * phi < xi && (1 - phi) * (1 - phi) < 1 - xi) {
      share = a.value / (b.value - a.value) * c.value / (b.value - c.value) +
              (c.at - a.at) / (b.at - a.at) * a.value / (c.value - a.value) * b.value /
                  (c.value - b.value);
    }
    share = std::clamp(share, margin, 1 - margin);
  }
}

}  // namespace mixinfer
