#include "mixinfer/counts/hypotheses.hpp"

#include <cmath>

#include "counts/inference/matching.hpp"
#include "counts/inference/refits.hpp"
#include "counts/inference/statistics.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

// A null this far above the estimate shows that the fit stopped at a lesser maximum.
constexpr double kLoglikTolerance = 1e-4;

bool is_wald(Statistic statistic) {
  return statistic != Statistic::likelihood_ratio && statistic != Statistic::score;
}

void check_fit(const Fit& fit, const Model& null, Statistic statistic, const Execution& execution) {
  if (statistic == Statistic::score) return;
  require<NotConverged>(fit.converged, "the fit did not converge, so it has no tests");
  require<NotConverged>(
      null.loglik(fit.counts, execution) <= fit.loglik + kLoglikTolerance - 1e-12 * fit.loglik,
      "the null model fits better than the estimate, which is therefore not the maximum; fit "
      "again from the null as the start, or with more effort");
}

}  // namespace

ChiSquaredTest test_model(const Fit& fit, const Model& null, const TestOptions& options,
                          const Execution& execution) {
  require_same_shape(null, fit.model, "the null");
  require(options.bootstrap >= 0, "bootstrap must not be negative; got ", options.bootstrap);
  check_fit(fit, null, options.statistic, execution);
  std::optional<Information> information = options.information;
  // Chi-squared needs an identified model, and `Fit::information` names the components that are.
  if (information) {
    require_at_estimate(*information, fit);
  } else if (is_wald(options.statistic) ||
             (options.statistic == Statistic::likelihood_ratio && options.bootstrap == 0)) {
    information = fit.information({}, execution);
  }
  const Model matched = match_components(null, fit.model);
  const NullTest test(options.statistic, matched, fit.counts.sizes(), execution);
  ChiSquaredTest result{options.statistic == Statistic::wald && information
                            ? information->quadratic_form(fit.model.theta() - matched.theta())
                            : test(fit, execution),
                        test.degrees()};
  require(!is_wald(options.statistic) || result.statistic < kInfinity,
          "the estimate is 0 or 1 where the null is not, and there a Wald statistic is infinite "
          "whatever the evidence; use the likelihood-ratio test");
  result.drawn = test.drawn();
  result.p_value = test.p_value(result.statistic);
  if (options.bootstrap == 0) return result;

  require_bootstrap_size(options.bootstrap, 1);
  result.simulated.setConstant(options.bootstrap, kNaN);
  refit_samples(matched, fit.counts.sizes(), {options.bootstrap, options.seed}, execution,
                [&](Index i, const Fit& refit, const Execution& inner) {
                  result.simulated[i] = test(refit, inner);
                });
  // Ties are common in small tables, and rounding must not break them.
  const Index below = (result.simulated.array() < result.statistic * (1 - 1e-7) - 1e-9).count();
  result.p_value = 1 - static_cast<double>(below) / static_cast<double>(options.bootstrap + 1);
  return result;
}

}  // namespace mixinfer
