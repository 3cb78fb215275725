#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "mixinfer/means/expansion.hpp"
#include "mixinfer/means/inference.hpp"

namespace mixinfer {

/// The prior on the mixing, which also sets the sampler.
enum class MeanPrior {
  /// A Dirichlet process of total mass 1, spread evenly over the support on the
  /// variance-stabilising scale: the limit of Dirichlet weights on an ever finer grid. Sampled by
  /// Markov chains.
  dirichlet,
  /// Marriott's: flat in the mean, and uniform on the hull of an expansion that moves with it.
  /// Sampled by triangulation and rejection.
  uniform,
  /// Flat in the mean and in a local mixture's coefficients, inside both boundaries. Sampled so
  /// too.
  local,
};
constexpr std::array<std::string_view, 3> names(MeanPrior) {
  return {"dirichlet", "uniform", "local"};
}

/// The choices of `mean_posterior`.
struct PosteriorOptions {
  MeanPrior prior = MeanPrior::dirichlet;
  /// Sampling goes on until the draws are worth this many independent ones.
  double effective_size = 4000;
  std::uint64_t seed = 0;

  // The rest concern the uniform and local priors alone.

  /// The mixing lies within this of the mean; by default 0.7 of the family's standard deviation.
  std::optional<double> half_width = std::nullopt;
  Index terms = 4;
  Kernel kernel = Kernel::data;
  double outside_mass = 0;
  /// Of the local mixture.
  Index order = 3;
  /// Needed for two or more coefficients.
  Triangulator triangulate = nullptr;
};

/// A density on a grid, for plots.
struct DensityCurve {
  Vector means;
  Vector density;
};

/// The marginal posterior of the mean.
struct MeanPosterior {
  Vector draws;
  double mean = 0;
  double sd = 0;
  double median = 0;
  /// With equal tails.
  Interval interval;
  double effective_size = 0;
  /// Gelman and Rubin's ratio for split chains, on ranks. Absent where the draws are independent.
  std::optional<double> rhat;
  /// Where the prior put the mixing: on a fixed range of means, or within a distance of the mean.
  std::optional<Interval> support;
  std::optional<double> half_width;
  DensityCurve curve;
  /// The posterior with no mixing and a flat prior.
  DensityCurve unmixed;
};

/// `mean_options` are those of `infer_mean`; its support serves the Dirichlet prior.
MeanPosterior mean_posterior(const Sample& sample, const Family& family,
                             const MeanOptions& mean_options = {},
                             const PosteriorOptions& options = {}, const Execution& execution = {});

}  // namespace mixinfer
