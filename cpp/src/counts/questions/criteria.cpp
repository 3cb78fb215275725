#include "counts/questions/criteria.hpp"

#include <algorithm>
#include <cmath>

#include "counts/fitting/essentials.hpp"
#include "counts/questions/component_sizes.hpp"
#include "counts/questions/folds.hpp"
#include "counts/questions/simulated_tail.hpp"
#include "counts/resampling.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// A new and shorter search for a model of the same shape. Starting from `like` would leak its
/// data.
Fit fit_afresh(const Model& like, const Counts& counts, const SelectOptions& options,
               const Execution& execution) {
  constexpr double kShareOfEffort = 0.25;
  const double effort = kShareOfEffort * options.effort;
  return fit(like.kind(), counts,
             {.components = like.components(), .seed = options.seed, .effort = effort}, execution);
}

double held_out_loss(const Fit& whole, const SelectOptions& options, const Execution& execution) {
  const Essentials essentials(whole.counts.table(), execution);
  const double cards = Folds::cards(essentials.table());
  require(cards >= 2, "the held-out criterion needs at least 2 clusters");
  const auto count = static_cast<Index>(std::min(static_cast<double>(options.folds), cards));
  const Folds folds(essentials.table(), count, Rng(options.seed));
  Vector losses(count);
  parallel_for({count}, execution, [&](Index fold, const Execution& inner) {
    const Fit trained =
        fit_afresh(whole.model, Counts(folds.training(fold), inner), options, inner);
    losses[fold] =
        -smoothed(trained, kPseudoCount, inner).loglik(Counts(folds.held_out(fold), inner), inner);
  });
  return losses.sum();
}

}  // namespace

double score_of(const Fit& fit, const SelectOptions& options, const Execution& execution) {
  switch (options.criterion) {
    case Criterion::aic:
      return fit.aic();
    case Criterion::icl:
      return fit.icl(execution);
    case Criterion::laplace:
      return laplace_criterion(fit, execution);
    case Criterion::held_out:
      return held_out_loss(fit, options, execution);
    default:
      return fit.bic();
  }
}

// A cluster's log-probability rises by half a logarithm of its effective trials for each free
// probability, so a component with no spread gains that much on any one cluster, wherever it lies.
double surcharge_of(const Fit& fit, const Fit& whole, Criterion criterion,
                    const Execution& execution) {
  constexpr double kEnoughClusters = 3.5;
  const bool rests_on_bic = criterion == Criterion::bic || criterion == Criterion::icl ||
                            criterion == Criterion::bootstrap;
  if (!rests_on_bic || fit.model.components() == 1 ||
      fit.model.weights().minCoeff() * fit.counts.clusters() >= kEnoughClusters) {
    return 0;
  }
  const ComponentSizes sizes(fit, execution);
  const double usual = ComponentSizes(whole, execution).effective_trials[0] / fit.counts.clusters();
  double sum = 0;
  for (Index l = 0; l < fit.model.components(); ++l) {
    if (sizes.clusters[l] == 0 || sizes.clusters[l] >= kEnoughClusters) continue;
    sum += std::log(std::max(sizes.effective_trials[l] / sizes.clusters[l] / usual, 1.0));
  }
  return static_cast<double>(fit.counts.used_categories() - 1) * sum;
}

double scale_to_deviance(Criterion criterion) {
  return criterion == Criterion::laplace || criterion == Criterion::held_out ? 2 : 1;
}

double bootstrap_p_value(const Fit& smaller, const Fit& larger, const SelectOptions& options,
                         const Execution& execution) {
  constexpr double kNoGain = 1e-6;
  if (larger.loglik - smaller.loglik < kNoGain) return 1;
  // The data get the same search as the samples, or a longer one would favour rejection.
  const auto gain_on = [&](const Counts& counts, const Execution& inner) {
    return fit_afresh(larger.model, counts, options, inner).loglik -
           fit_afresh(smaller.model, counts, options, inner).loglik;
  };
  const Essentials essentials(smaller.counts.table(), execution);
  const Resampler draw(essentials.narrow(smaller.model), smaller.counts.sizes(), execution);
  // With this many, the test could no longer reject.
  const auto enough =
      static_cast<Index>(options.alpha * static_cast<double>(options.replications + 1)) + 1;
  const Simulation simulation{.replications = options.replications,
                              .enough = std::max<Index>(enough, 10),
                              .seed = options.seed + larger.model.components(),
                              .stage = "bootstrap"};
  const auto gain_of_sample = [&](Rng& rng, const Execution& inner) {
    try {
      return gain_on(draw(rng, inner), inner);
    } catch (const NotConverged&) {
      return kNaN;
    }
  };
  const double gain = gain_on(smaller.counts, execution);
  return simulate_tail(gain, simulation, execution, gain_of_sample).p_value;
}

}  // namespace mixinfer
