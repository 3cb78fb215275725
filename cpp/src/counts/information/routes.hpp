// The routes to the expected information of a mixture of multinomials. Each has a rough time on one
// thread, which steers the choice among them and never comes from a clock.
#pragma once

#include <algorithm>
#include <cmath>

#include "counts/curvature.hpp"
#include "mixinfer/counts/information.hpp"
#include "numeric/elementary.hpp"

namespace mixinfer {

struct SampleSize {
  explicit SampleSize(const ClusterSizes& sizes) {
    for (const SizeClass& size : sizes) {
      clusters += size.clusters;
      trials += size.clusters * static_cast<double>(size.trials);
    }
  }

  double clusters = 0;
  double trials = 0;
};

/// log(a / b), accurate when they are close.
MIXINFER_INLINE double log_ratio(double a, double b) {
  const double size = simd::log1p(std::abs(a - b) / (a < b ? a : b));
  return a < b ? -size : size;
}

/// To two significant digits, for a message.
inline double rounded(double value) {
  const double unit = std::pow(10.0, std::floor(std::log10(value)) - 1);
  return value < kInfinity ? std::round(value / unit) * unit : value;
}

/// Into how many tasks to cut a sum, when each holds a partial sum of so many numbers.
inline Index task_count(double seconds, Index numbers) {
  const double fitting = std::max(4.0, 1e7 / static_cast<double>(numbers));
  return static_cast<Index>(std::clamp(seconds / 300e-6, 1.0, std::min(64.0, fitting)));
}

/// The diagonal of the complete-data information, in root coordinates.
Vector complete_information(const Model& model, const ClusterSizes& sizes);

/// Infinite past the limits of enumeration.
double enumeration_seconds(const Model& model, const ClusterSizes& sizes);
Information enumerated_information(const Model& model, const ClusterSizes& sizes,
                                   const Execution& execution);

/// The time of the smallest sample that is of any use.
double sampling_seconds(const Model& model, const ClusterSizes& sizes);
/// Without a tolerance it stops once the standard errors have settled, or after about a second.
Information sampled_information(const Model& model, const ClusterSizes& sizes,
                                const InformationOptions& options, const Execution& execution);

}  // namespace mixinfer
