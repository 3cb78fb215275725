#include <algorithm>
#include <cmath>

#include "means/survey.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

Interval default_support(const Survey& survey, const FamilyModel& family) {
  const double exposure = survey.mean_exposure;
  const double z = family.to_scale(survey.mean, exposure);
  const double reach = 5 * survey.sd;
  Interval support{
      std::min({survey.extremes.low, survey.mean - reach, family.from_scale(z - 2, exposure)}),
      std::max({survey.extremes.high, survey.mean + reach, family.from_scale(z + 2, exposure)})};
  support = {std::max(support.low, family.range.low), std::min(support.high, family.range.high)};
  if (!family.has_mean(support.low)) support.low = survey.least_positive;
  return support;
}

}  // namespace

Support choose_support(const std::optional<Interval>& requested, const Survey& survey,
                       const FamilyModel& family) {
  const Interval stated = requested ? *requested : default_support(survey, family);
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
