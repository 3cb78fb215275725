// Normal variates by Marsaglia and Tsang's ziggurat: nearly all cost one word and one comparison.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "mixinfer/numeric/random.hpp"
#include "numeric/platform.hpp"

namespace mixinfer {

/// Layers of equal area under the normal curve. The lowest holds the tail too.
class Ziggurat {
 public:
  static const Ziggurat& instance() {
    static const Ziggurat layers;
    return layers;
  }

  MIXINFER_INLINE double operator()(Rng& rng) const {
    while (true) {
      // The lowest bits choose the layer, and the highest the place in it.
      const std::uint64_t word = rng.bits();
      const std::size_t layer = word % kLayers;
      const auto place = static_cast<double>(static_cast<std::int64_t>(word) >> 12);
      const double x = (place + 0.5) * 0x1p-51 * widths_[layer];
      if (std::abs(x) < widths_[layer + 1]) [[likely]]
        return x;
      if (layer == 0) return std::copysign(from_tail(rng), x);
      const double height = std::lerp(heights_[layer], heights_[layer + 1], rng.uniform());
      if (height < density(x)) return x;
    }
  }

 private:
  static constexpr std::size_t kLayers = 256;
  /// The start at which the layers just reach the top.
  static constexpr double kTailStart = 3.6541528853610088;

  static double density(double x) { return std::exp(-x * x / 2); }
  static double from_tail(Rng& rng) {
    while (true) {
      const double excess = rng.exponential() / kTailStart;
      if (rng.uniform() < density(excess)) return kTailStart + excess;
    }
  }

  Ziggurat() {
    widths_[1] = kTailStart;
    heights_[1] = density(kTailStart);
    const double area = widths_[1] * heights_[1] + std::sqrt(std::numbers::pi / 2) *
                                                       std::erfc(kTailStart / std::numbers::sqrt2);
    widths_[0] = area / heights_[1];
    for (std::size_t layer = 2; layer < kLayers; ++layer) {
      heights_[layer] = heights_[layer - 1] + area / widths_[layer - 1];
      widths_[layer] = std::sqrt(-2 * std::log(heights_[layer]));
    }
    heights_[kLayers] = 1;
  }

  std::array<double, kLayers + 1> widths_{};
  std::array<double, kLayers + 1> heights_{};
};

}  // namespace mixinfer
