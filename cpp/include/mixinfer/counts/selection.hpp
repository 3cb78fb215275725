#pragma once

#include <optional>
#include <vector>

#include "mixinfer/counts/fit.hpp"

namespace mixinfer {

/// A comparison that chooses its own numbers of components goes no further than this, nor, past 3,
/// than one component for every three clusters.
inline constexpr Index kMostComponentsTried = 20;

/// What a comparison scores its fits by. The first three are those of `Fit`.
enum class Criterion {
  bic,
  aic,
  icl,
  /// Minus the log of the evidence, by `laplace_criterion`.
  laplace,
  /// Minus the log-likelihood of rows left out of the fit, summed over folds.
  held_out,
  /// A mixture grows while a bootstrap likelihood-ratio test rejects the smaller one. Different
  /// kinds of model are not nested, so BIC decides between them.
  bootstrap,
};

constexpr auto names(Criterion) {
  return std::to_array<std::string_view>({"bic", "aic", "icl", "laplace", "held-out", "bootstrap"});
}

/// What `select` compares, and how.
struct SelectOptions {
  /// Empty for the multinomial mixture, the Dirichlet-multinomial, its mixture, and the
  /// random-clumped multinomial.
  std::vector<const ModelKind*> kinds = {};
  /// The sizes of mixture to fit. Where it is empty, each grows until the criterion has turned.
  std::vector<Index> components = {};
  Criterion criterion = Criterion::bic;
  std::uint64_t seed = 0;
  /// As in `FitOptions`.
  double effort = 1;
  /// For `held_out`.
  Index folds = 10;
  /// For `bootstrap`: the most samples for one test, and its significance level.
  Index replications = 199;
  double alpha = 0.05;
};

/// One fit in a comparison.
struct Candidate {
  Fit fit;
  /// Lower is better. It is BIC for `Criterion::bootstrap`.
  double score = kNaN;
  /// Added to a score that rests on BIC, where the Dirichlet-multinomial is compared too. A
  /// component of three clusters or fewer cannot show its spread, so this takes back what it gains
  /// by being tighter than the table as a whole.
  double surcharge = 0;
  /// Of the bootstrap test against the next smaller mixture, where that ran.
  double p_value = kNaN;
  /// False once the fit is known not to be identified. The best fit has passed the full check.
  bool identified = true;

  /// What the choice goes by.
  double charged_score() const { return score + surcharge; }
};

/// What `select` finds.
struct Selection {
  /// Kind by kind, with rising numbers of components. No fit has a lower log-likelihood than one
  /// that is nested in it.
  std::vector<Candidate> candidates;
  /// The place of the best in `candidates`.
  Index best = 0;
  /// Overdispersion makes a mixture of multinomials split too finely. So where no overdispersed
  /// model was asked for and the data have extra spread, this is the Dirichlet-multinomial.
  std::optional<Candidate> beside = std::nullopt;

  const Fit& best_fit() const { return candidates[best].fit; }
};

/// Fits several models and picks the identified one that the criterion prefers.
Selection select(const Counts& counts, const SelectOptions& options = {},
                 const Execution& execution = {});

/// Minus the log of the evidence as Holmes, Harris and Quince (2012) approximate it, with the
/// multinomial coefficients. Each alpha of a Dirichlet has a Gamma(0.1, 0.1) prior; a model without
/// rho takes the Dirichlet(0.1) prior that this implies for its probabilities. It is taken at the
/// posterior mode that lies uphill of `fit`, and is infinite where a component is empty there.
double laplace_criterion(const Fit& fit, const Execution& execution = {});

/// What `smoothed` adds to each category by default.
inline constexpr double kPseudoCount = 0.1;

/// The fit, moved to the posterior mode with `pseudo_count` added to each category of each
/// component. No row is impossible under it, so it suits predictions of new rows. Components of
/// weight 0 are left out.
Model smoothed(const Fit& fit, double pseudo_count = kPseudoCount, const Execution& execution = {});

}  // namespace mixinfer
