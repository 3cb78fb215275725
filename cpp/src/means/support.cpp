#include <algorithm>
#include <cmath>

#include "means/survey.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// A sample of n can miss a share of about 2 / n of its population, so a support that reaches r
/// past the mean adds about 2 r / n to the interval. A reach of order sqrt(n) standard deviations
/// therefore costs a fixed multiple of Student's width, and the constants below make that multiple
/// just under 1.5 for unmixed samples. Larger samples miss less, so the reach then stops growing.
Interval default_support(const Survey& survey, double mean, const FamilyModel& family) {
  constexpr double kEvenReach = 1.2;
  constexpr double kSkewedExtra = 0.6;
  constexpr double kLastGrowth = 100;
  const Interval range = family.range;
  const double exposure = survey.mean_exposure;
  const double root_n = std::sqrt(std::min(survey.observations, kLastGrowth));

  // Where every value is at an end of the range, the family's own variance vanishes.
  const double one_count = std::min(1 / (exposure * survey.observations), range.high / 2);
  const double inset = family.discrete ? one_count : 0;
  const double inner = std::clamp(mean, range.low + inset, range.high - inset);
  const double sd = std::max(family.sd(inner, exposure), 0.65 * survey.sd);
  // A quadratic variance widens the interval by itself, so it leaves less for the reach.
  const double quadratic = std::max(0.0, family.variance.quadratic);
  const double allowance = std::max(0.25, std::exp(-4.2 * quadratic / root_n));
  const double reach = allowance * root_n * sd;

  // From -1 to 1: the side with more room is where an unseen part would move the mean most.
  const double skew = range.low == -kInfinity ? 0 : 1 - 2 * (mean - range.low) / range.high;
  const double low = mean - (kEvenReach - kSkewedExtra * skew) * reach;
  const double high = mean + (kEvenReach + kSkewedExtra * skew) * reach;
  const double top = std::min(std::max(high, survey.extremes.high), range.high);
  if (family.has_mean(range.low) || range.low == -kInfinity) {
    return {std::max(std::min(low, survey.extremes.low), range.low), top};
  }
  // Lifetimes: a value of 0 would make the likelihood unbounded at a mean of 0.
  return {std::min(survey.least_positive, mean * mean / (2 * mean - low)), top};
}

}  // namespace

Support choose_support(const std::optional<Interval>& requested, const Survey& survey,
                       double unmixed_mean, const FamilyModel& family) {
  // Censored values understate the mean, and the unmixed fit allows for that.
  const double centre = survey.censored > 0 ? unmixed_mean : survey.mean;
  const Interval stated = requested ? *requested : default_support(survey, centre, family);
  const auto demand = [&](bool condition, const auto&... rule) {
    require(condition, "the support (", stated.low, ", ", stated.high, ") ", rule...);
  };
  demand(stated.low < stated.high, "must be a pair (low, high) with low < high");
  demand(std::max(-stated.low, stated.high) <= 1e150,
         "must be finite: no data rule out a tiny share of the population very far away");
  demand(stated.low >= family.range.low && stated.high <= family.range.high,
         "must lie within the means of the ", family.name, " family, ", family.range.low, " to ",
         family.range.high);
  if (family.has_mean(stated.low)) return {stated, stated};
  demand(survey.extremes.low > 0, "must start above 0, since a value of 0 makes the likelihood ",
         "unbounded there");
  return {stated, {std::min(survey.least_positive, stated.high) / 1000, stated.high}};
}

}  // namespace mixinfer
