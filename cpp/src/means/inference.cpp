#include <cmath>

#include "means/analysis.hpp"
#include "means/unmixed.hpp"
#include "numeric/distributions.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// This error in the profile moves an end of a 95% interval by under 0.1% of its width.
constexpr double kLikelihoodTolerance = 3e-3;

double half_square(double x) { return x * x / 2; }

void require_mean_within_reach(const UnmixedLikelihood& unmixed, const UnmixedFit& fit,
                               const Support& support) {
  const double nearest = std::clamp(fit.estimate, support.working.low, support.working.high);
  require(nearest == fit.estimate || fit.loglik - unmixed(nearest) < half_square(3),
          "the support (", support.stated.low, ", ", support.stated.high,
          ") cannot hold the data, whose mean is about ", static_cast<float>(fit.estimate),
          "; widen it");
}

}  // namespace

Analysis::Analysis(const Sample& sample, const Family& family, const MeanOptions& options,
                   const Execution& execution)
    : survey(survey_sample(sample, family.model())) {
  require(options.level >= 0.1 && options.level <= 1 - 1e-9,
          "level must lie between 0.1 and 0.999999999, such as 0.95; got ", options.level);
  const double quantile = (1 + options.level) / 2;
  const double unmixed_cutoff = half_square(normal_quantile(quantile));
  answer.cutoff = half_square(student_quantile(quantile, survey.observations - 1));
  answer.observations = survey.observations;
  answer.open_ended = survey.largest_is_censored;

  with_fewest_rows(sample, family.model(), execution, [&](const Rows& rows, const Sample* full) {
    const UnmixedLikelihood unmixed(rows, family.model());
    answer.unmixed = unmixed.fit(survey, unmixed_cutoff);
    const Support support =
        choose_support(options.support, survey, answer.unmixed.estimate, family.model());
    answer.support = support.stated;
    RowLikelihood likelihood(rows, family, support.working, execution);
    if (options.support && survey.censored == 0) {
      require_mean_within_reach(unmixed, answer.unmixed, support);
    }
    likelihood.require_rows_within_reach();
    const auto [low, high] = answer.unmixed.interval;
    const double standard_error = std::max(survey.sd / std::sqrt(survey.observations),
                                           (high - low) / std::sqrt(8 * unmixed_cutoff));
    profiler =
        std::make_unique<Profiler>(std::move(likelihood), survey.mean, standard_error, execution);
    const ProfilePoint& best = profiler->maximum();
    Profiler::End lower = profiler->end(-1, answer.cutoff);
    Profiler::End upper = profiler->end(1, answer.cutoff);
    ends = {std::move(lower.nearby), std::move(upper.nearby)};
    answer.estimate = best.mean;
    answer.interval = {std::clamp(lower.mean, support.working.low, best.mean),
                       std::clamp(upper.mean, best.mean, support.working.high)};
    answer.loglik = best.loglik;
    answer.mixing = best.mixing;
    answer.nodes = full == nullptr ? 0 : rows.size();
    answer.likelihood_error = 0;
    if (full == nullptr) return true;

    const MixingDistribution point{Vector::Constant(1, answer.unmixed.estimate), Vector::Ones(1)};
    const std::array mixings{best.mixing, ends[0].mixing, ends[1].mixing, point};
    const Vector exact = full_logliks(*full, family.model(), mixings, execution);
    answer.loglik = exact[0];
    answer.unmixed.loglik = exact[3];
    for (const int end : {0, 1}) {
      const double error = (exact[0] - exact[end + 1]) - (best.loglik - ends[end].loglik);
      answer.likelihood_error = std::max(answer.likelihood_error, std::abs(error));
    }
    return answer.likelihood_error <= kLikelihoodTolerance + 8 * kEpsilon * std::abs(exact[0]);
  });
}

MeanInference infer_mean(const Sample& sample, const Family& family, const MeanOptions& options,
                         const Execution& execution) {
  return Analysis(sample, family, options, execution).answer;
}

}  // namespace mixinfer
