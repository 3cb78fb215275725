#include "means/survey.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr double kMostObservations = 1e10;
constexpr double kLargestValue = 1e120;
constexpr double kLargestCount = 1e15;
/// A tail's series takes about the root of this many terms.
constexpr double kLargestCensoredCount = 1e8;
/// The most standard deviations from zero at which doubles still resolve a fine grid of means.
constexpr double kLargestScale = 1e11;

double entry(const Vector& column, Index row, double absent) {
  return column.size() == 0 ? absent : column[row];
}

bool is_whole(double x) { return std::abs(x) >= 0x1p52 || x == static_cast<std::int64_t>(x); }

void check_columns(const Sample& sample, const FamilyModel& family) {
  const auto check = [&](const Vector& column, const char* name, const char* rule, auto valid) {
    require(column.size() == 0 || column.size() == sample.values.size(), name, " has ",
            column.size(), " entries, but there are ", sample.values.size(), " values");
    for (Index i = 0; i < column.size(); ++i) {
      require(std::isfinite(column[i]) && valid(column[i]), name, " must be ", rule, "; row ",
              i + 1, " has ", column[i]);
    }
  };
  check(sample.censored, "censored", "true or false", [](double c) { return c == 0 || c == 1; });
  check(sample.frequencies, "frequencies", "whole numbers, at least 0",
        [](double f) { return f >= 0 && is_whole(f); });
  check(sample.exposure, "exposure", "positive, from 1e-20 to 1e20",
        [](double e) { return e >= 1e-20 && e <= 1e20; });
  if (family.range.high == kInfinity) return;
  check(sample.exposure, "exposure times trials", "a whole number", [&](double e) {
    const double trials = e * family.range.high;
    return std::abs(trials - std::round(trials)) <= 2 * kEpsilon * trials;
  });
}

void check_values(const Sample& sample, const FamilyModel& family) {
  const double zero = 0;
  const double one = 1;
  double constant_at_zero = 0;
  family.constants({&zero, &one, nullptr, 1}, &constant_at_zero);
  const double largest = family.discrete ? kLargestCount : kLargestValue;
  const double smallest = family.range.low == 0 ? 1 / kLargestValue : 0;
  for (Index i = 0; i < sample.values.size(); ++i) {
    const double x = sample.values[i];
    const bool censored = entry(sample.censored, i, 0) != 0;
    const double most = family.range.high * entry(sample.exposure, i, 1);
    const auto demand = [&](bool condition, const auto&... rule) {
      require(condition, "row ", i + 1, " has the value ", x, ", but ", rule...);
    };
    require(!std::isnan(x), "the value in row ", i + 1, " is missing (NaN)");
    demand(std::abs(x) <= largest, "values must be finite, and at most ", largest, " in size");
    demand(x >= family.range.low, "the ", family.name, " family has no negative values");
    demand(x <= most * (1 + 2 * kEpsilon), "it has only ", most, " trials");
    demand(x == 0 || std::abs(x) >= smallest, "positive values must be at least ", smallest);
    demand(x != 0 || censored || std::isfinite(constant_at_zero), "the ", family.name,
           " family has only positive values");
    if (!family.discrete) continue;
    demand(is_whole(x), "the ", family.name, " family has only whole numbers");
    demand(!censored || x <= kLargestCensoredCount, "a censored count must be at most ",
           kLargestCensoredCount);
  }
}

}  // namespace

Survey survey_sample(const Sample& sample, const FamilyModel& family) {
  check_columns(sample, family);
  check_values(sample, family);
  const Index size = sample.values.size();
  double observations = 0;
  double total = 0;
  double total_exposure = 0;
  double largest_exposure = 0;
  double largest_censored = -kInfinity;
  Survey survey;
  for (Index i = 0; i < size; ++i) {
    const double count = entry(sample.frequencies, i, 1);
    if (count == 0) continue;
    const double exposure = entry(sample.exposure, i, 1);
    const double rate = sample.values[i] / exposure;
    observations += count;
    total += count * sample.values[i];
    total_exposure += count * exposure;
    largest_exposure = std::max(largest_exposure, exposure);
    survey.extremes = {std::min(survey.extremes.low, rate), std::max(survey.extremes.high, rate)};
    survey.least_positive = std::min(survey.least_positive, rate > 0 ? rate : kInfinity);
    if (entry(sample.censored, i, 0) != 0) {
      survey.censored += count;
      largest_censored = std::max(largest_censored, rate);
    }
  }
  require(observations >= 2, "too few observations: an interval needs at least 2; got ",
          observations);
  require<LimitExceeded>(observations <= kMostObservations, "the frequencies add up to ",
                         observations, " observations; the limit is ", kMostObservations);
  require<NotIdentified>(survey.censored < observations,
                         "every observation is censored, so nothing limits the mean from above");
  require<NotIdentified>(family.has_mean(survey.extremes.high), "every value is 0, which the ",
                         family.name, " family explains only by a mean of 0");
  for (const double rate : {survey.extremes.low, survey.extremes.high}) {
    require<LimitExceeded>(
        !family.has_mean(rate) || std::abs(family.to_scale(rate, largest_exposure)) < kLargestScale,
        "the value ", rate, " lies more than ", kLargestScale, " standard deviations of the ",
        family.name, " family from 0; subtract a constant, or check the family");
  }
  survey.observations = observations;
  survey.mean_exposure = total_exposure / observations;
  survey.mean = std::clamp(total / total_exposure, survey.extremes.low, survey.extremes.high);
  survey.largest_is_censored = largest_censored == survey.extremes.high;
  double squares = 0;
  for (Index i = 0; i < size; ++i) {
    const double residual = sample.values[i] - entry(sample.exposure, i, 1) * survey.mean;
    squares += entry(sample.frequencies, i, 1) * residual * residual;
  }
  survey.sd = std::sqrt(squares / (observations - 1)) / survey.mean_exposure;
  return survey;
}

Survey survey_plain_sample(const Sample& sample, const FamilyModel& family) {
  const Survey survey = survey_sample(sample, family);
  require(survey.censored == 0 && (sample.exposure.array() == 1).all(),
          "local mixtures and expansions take neither censored values nor exposures; the profile "
          "interval and the Dirichlet posterior do");
  return survey;
}

}  // namespace mixinfer
