// The Karhunen-Loeve expansion of Marriott, "Extending local mixture models" (2007).
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "mixinfer/means/approximation.hpp"
#include "mixinfer/means/hull.hpp"
#include "mixinfer/means/mixing.hpp"
#include "mixinfer/means/sample.hpp"

namespace mixinfer {

/// With d(x, eta) = f(x | mean + eta) - f(x | mean), the kernel is the sum over the data, or the
/// integral over all x, of d(x, eta1) d(x, eta2) / f(x | mean).
enum class Kernel { data, integral };
constexpr std::array<std::string_view, 2> names(Kernel) { return {"data", "integral"}; }

/// Even in the mean, or on the family's variance-stabilising scale, which a wide support needs.
enum class Spacing { even, stabilised };
constexpr std::array<std::string_view, 2> names(Spacing) { return {"even", "stabilised"}; }

/// The choices of `expand`.
struct ExpansionOptions {
  /// The compact set C of means.
  Interval support;
  Kernel kernel = Kernel::data;
  /// The number of means on the support.
  Index grid = 50;
  Spacing spacing = Spacing::even;
  /// Takes eta f' out of d, so that the terms leave the mean alone.
  bool orthogonal = true;
  /// The terms to keep. Failing that, the fewest that hold `share` of the eigenvalues' sum; failing
  /// that, the fewest that bring the log-likelihood within `tolerance`, or with no data 99.99%.
  std::optional<Index> terms = std::nullopt;
  std::optional<double> share = std::nullopt;
  double tolerance = 0.01;
};

/// The model f(x | mean) + sum of alpha_j s_j(x) over the first `terms` eigenfunctions e_j, where
/// s_j is the integral of d e_j over the support and alpha_j that of e_j over the mixing.
struct Expansion {
  Family family;
  double mean = 0;
  bool orthogonal = true;
  Index terms = 0;
  /// The grid. Integrals give each point an equal part of the support's length.
  Vector means = {};
  /// All of them, falling.
  Vector eigenvalues = {};
  /// Their values on the grid, one eigenfunction in each column.
  Matrix eigenfunctions = {};
  /// Entry k sums the error of k terms in each row's log-likelihood, at the mixing on the grid that
  /// fits the data best. Empty without data.
  Vector loglik_errors = {};
  /// In the kernel's norm: the size of f', and the most that d can be at any mean at all.
  double score_norm = 0;
  double outside_norm = kInfinity;

  /// Entry k is the share of the eigenvalues' sum in the first k.
  Vector shares() const;
  /// The fewest terms that hold this share of the eigenvalues' sum.
  Index terms_for_share(double share) const;

  /// s_j(x), with a row for each x and a column for each term.
  Matrix functions(const VectorView& x) const;
  /// alpha_j. Between grid points the eigenfunctions are interpolated.
  Vector coefficients(const MixingDistribution& mixing) const;
  /// The model's density with these alpha_j.
  Vector density(const VectorView& x, const VectorView& coefficients) const;
  /// The truncated series beside the family at each grid point.
  Approximation approximation(const VectorView& x) const;

  /// A bound on the remainder's squared norm, the sum or integral of R^2 / f, for every mixing on
  /// the grid, or every one with at most `outside_mass` elsewhere. If the expansion is orthogonal,
  /// the mixing must have its mean.
  double error_bound(double outside_mass = 0) const;
  /// The soft boundary: the coefficients of the mixings that have the expansion's mean and at most
  /// `outside_mass` off the support.
  Hull hull(double outside_mass = 0) const;
};

/// The sample may be empty for the integral kernel.
Expansion expand(const Family& family, double mean, const Sample& sample,
                 const ExpansionOptions& options, const Execution& execution = {});

/// K(C): the terms that each support needs, by two rules.
struct EffectiveTerms {
  IntVector by_share;
  IntVector by_likelihood;
};

/// For `expand` on each of `supports`, in place of the one in `options`. The two rules take the
/// options' `share`, by default 99.99%, and their `tolerance`.
EffectiveTerms effective_terms(const Family& family, double mean, const Sample& sample,
                               const std::vector<Interval>& supports,
                               const ExpansionOptions& options, const Execution& execution = {});

}  // namespace mixinfer
