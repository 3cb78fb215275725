// The information as complete less missing, with the missing part as a sum over subsets of the
// components of integrals that need no enumeration. docs/information.md derives it and its bound.
#pragma once

#include <optional>
#include <vector>

#include "counts/information/subset_sum.hpp"
#include "mixinfer/counts/information.hpp"

namespace mixinfer {

struct SpectralPlan {
  double tolerance = 0;
  /// Without any, the complete-data information is within the tolerance.
  std::vector<SubsetTerm> terms = {};
  /// From the subsets that are left out.
  double error = 0;
  double seconds = 0;
};

/// Chooses the subsets and lattices that meet `tolerance`, apart from rounding. There is no plan if
/// they would take more than `seconds`, or need a matrix past the dense limit.
std::optional<SpectralPlan> plan_spectral(const Model& model, const ClusterSizes& sizes,
                                          double tolerance, double seconds,
                                          const Execution& execution);

Information spectral_information(const Model& model, const ClusterSizes& sizes,
                                 const SpectralPlan& plan, const Execution& execution);

}  // namespace mixinfer
