// What lies behind the answer of `infer_mean`.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "mixinfer/means/inference.hpp"

namespace mixinfer {

/// The log-likelihood as a function of the mean, with and without mixing.
struct MeanProfile {
  Vector means;
  /// The best log-likelihood among mixings with each mean; minus infinity outside the support.
  Vector loglik;
  Vector unmixed_loglik;
};

/// The profile log-likelihood at `means`, or by default on a range somewhat past the interval.
MeanProfile profile_mean(const Sample& sample, const Family& family,
                         const MeanOptions& options = {}, const VectorView& means = Vector(),
                         const Execution& execution = {});

/// The answer under each of `supports`. By default these reach from a quarter to eight times as far
/// from the estimate as the support of `options`, less any that cannot hold the data.
std::vector<MeanInference> mean_sensitivity(const Sample& sample, const Family& family,
                                            const MeanOptions& options = {},
                                            const std::vector<Interval>& supports = {},
                                            const Execution& execution = {});

/// How `mean_influence` measures each change.
enum class InfluenceMethod {
  /// Deletion for up to 500 distinct rows, and the derivative beyond.
  automatic,
  /// The whole analysis again without the observation, with a new default support if that was used.
  deletion,
  /// Minus the derivative in the observation's frequency, at a fixed support.
  derivative,
};
constexpr std::array<std::string_view, 3> names(InfluenceMethod) {
  return {"auto", "deletion", "derivative"};
}

/// For each row, the change when one observation of it is left out.
struct MeanInfluence {
  Vector estimate;
  Vector low;
  Vector high;
  /// The one that ran.
  InfluenceMethod method = InfluenceMethod::deletion;
};

/// The influence of each observation on the estimate and on both ends of the interval.
MeanInfluence mean_influence(const Sample& sample, const Family& family,
                             const MeanOptions& options = {},
                             InfluenceMethod method = InfluenceMethod::automatic,
                             const Execution& execution = {});

/// The share of observations at or above each of some values across the data.
struct SurvivalCurves {
  Vector values;
  /// Kaplan and Meier's estimate.
  Vector observed;
  /// Averaged over up to 200 quantiles of the exposures.
  Vector mixed;
  Vector unmixed;
};

/// The data's upper tail beside those of a mixed and an unmixed fit.
SurvivalCurves compare_survival(const Sample& sample, const Family& family,
                                const MixingDistribution& mixing, double unmixed_mean,
                                const Execution& execution = {});

}  // namespace mixinfer
