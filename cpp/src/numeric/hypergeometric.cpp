// Stadlober's ratio of uniforms. Its test takes no factorials, whose logarithms would cancel in a
// large urn.
#include "numeric/hypergeometric.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace mixinfer {
namespace {

/// Rounds down a number that is not negative, without a call.
double whole_part(double x) { return static_cast<double>(static_cast<std::int64_t>(x)); }

struct Urn {
  double good;
  double bad;
  double draws;

  /// P(x + 1) / P(x).
  double rise(double x) const {
    return (good - x) * (draws - x) / ((x + 1) * (bad - draws + x + 1));
  }

  /// Whether P(x) / P(mode) is at least `height`.
  bool reaches(double x, double mode, double height) const {
    // The midpoint rule for the sum of log(rise) nearly always decides. Its error falls as the
    // standard deviation grows, just as fast as the exact product's cost rises.
    const double low = std::min(x, mode);
    const double last = std::max(x, mode) - 1;
    const double steps = last + 1 - low;
    if (steps == 0) return true;
    const double least_factor =
        std::min(low + 1 + std::min(0.0, bad - draws), std::min(good, draws) - last);
    const double error = steps * (steps * steps - 1) / (12 * least_factor * least_factor);
    const double excess = (x - mode) * std::log(rise((low + last) / 2)) - std::log(height);
    if (std::abs(excess) > error) return excess > 0;
    double ratio = 1;
    for (std::int64_t step = 0; step < static_cast<std::int64_t>(steps) && ratio >= height;
         ++step) {
      const auto taken = static_cast<double>(step);
      ratio *= x > mode ? rise(mode + taken) : 1 / rise(mode - 1 - taken);
    }
    return ratio >= height;
  }
};

}  // namespace

double draw_hypergeometric(double good, double bad, double draws, Rng& rng) {
  const double least = std::max(0.0, draws - bad);
  const double most = std::min(draws, good);
  if (least == most) return least;
  const double total = good + bad;
  const double mean = draws * good / total;
  const double variance = draws * good * bad * (total - draws) / (total * total * (total - 1));
  const double mode = std::clamp(whole_part((draws + 1) * (good + 1) / (total + 2)), least, most);
  // 2 sqrt(2 / e) and 3 - 2 sqrt(3 / e).
  const double width = 1.7155277699214135 * std::sqrt(variance + 0.5) + 0.8989161620588988;
  const Urn urn{good, bad, draws};
  while (true) {
    const double u = rng.uniform();
    const double place = mean + 0.5 + width * ((rng.uniform() - 0.5) / u);
    if (place < least || place >= most + 1) continue;
    const double x = whole_part(place);
    if (urn.reaches(x, mode, u * u)) return x;
  }
}

}  // namespace mixinfer
