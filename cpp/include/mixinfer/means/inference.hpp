// A mean under unknown mixing, by profile likelihood.
#pragma once

#include <optional>

#include "mixinfer/means/family.hpp"
#include "mixinfer/means/mixing.hpp"
#include "mixinfer/means/sample.hpp"
#include "mixinfer/numeric/execution.hpp"

namespace mixinfer {

/// The choices of `infer_mean`.
struct MeanOptions {
  /// The range of means that the population may hold. Without a bound no data limit the mean, so
  /// this is an assumption; by default it reaches somewhat past the data.
  std::optional<Interval> support = std::nullopt;
  double level = 0.95;
};

/// The family fitted with no mixing, and its likelihood-ratio interval.
struct UnmixedFit {
  double estimate = 0;
  Interval interval;
  double loglik = 0;
};

/// What `infer_mean` found.
struct MeanInference {
  double estimate = 0;
  Interval interval;
  /// The range of means that was assumed.
  Interval support;
  double loglik = 0;
  /// How far below `loglik` the profile lies at the ends of the interval.
  double cutoff = 0;
  /// The maximum-likelihood mixing distribution.
  MixingDistribution mixing;
  UnmixedFit unmixed;
  double observations = 0;
  /// The largest observation is censored, so only the support limits the upper end.
  bool open_ended = false;
  /// The quadrature nodes that stood in for a large sample; 0 if every row was used as it is.
  Index nodes = 0;
  /// What the nodes changed in the profile at either end, measured on the full likelihood.
  double likelihood_error = 0;
};

/// Estimates the mean of a population that mixes `family` over an unknown distribution on the
/// support. The interval holds each mean whose best log-likelihood is within t^2 / 2 of the
/// maximum, t being Student's quantile.
///
///     const auto answer = infer_mean({.values = hours}, Family::exponential(), {.level = 0.9});
MeanInference infer_mean(const Sample& sample, const Family& family,
                         const MeanOptions& options = {}, const Execution& execution = {});

}  // namespace mixinfer
