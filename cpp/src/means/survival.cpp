#include <cmath>

#include "means/rows.hpp"
#include "means/survey.hpp"
#include "mixinfer/means/diagnostics.hpp"

namespace mixinfer {
namespace {

constexpr Index kPoints = 200;

/// `rows` rise by value. A row censored at a value outlasts the deaths there; for counts it is only
/// known to reach that value, so it leaves first.
Vector kaplan_meier(const Rows& rows, const Vector& values, bool discrete) {
  Vector shares(values.size());
  double at_risk = rows.counts().sum();
  double share = 1;
  Index next = 0;
  for (Index k = 0; k < values.size(); ++k) {
    for (; next < rows.size() && rows[next].x < values[k]; ++next) {
      const Row row = rows[next];
      const bool tied = discrete && next + 1 < rows.size() && rows[next + 1].x == row.x;
      if (row.censored == 0) share *= 1 - row.count / (at_risk - (tied ? rows[next + 1].count : 0));
      at_risk -= row.count;
    }
    shares[k] = share;
  }
  return shares;
}

/// Evenly spaced quantiles of the exposures, as the values of a table.
Rows typical_exposures(const Sample& sample) {
  if (sample.exposure.size() == 0) return Rows(std::vector{Row{.x = 1}});
  Rows all(Sample{.values = sample.exposure, .frequencies = sample.frequencies});
  if (all.size() <= kPoints) return all;
  const double step = all.counts().sum() / kPoints;
  std::vector<Row> chosen;
  double passed = 0;
  for (Index i = 0; i < all.size(); ++i) {
    passed += all[i].count;
    while (passed > step * (std::ssize(chosen) + 0.5)) chosen.push_back({.x = all[i].x});
  }
  return Rows(std::move(chosen));
}

Vector fitted_survival(const FamilyModel& family, const MixingDistribution& mixing,
                       const Rows& exposures, const Vector& values, const Execution& execution) {
  const Vector censored = Vector::Ones(values.size());
  Vector shares = Vector::Zero(values.size());
  Vector logs(values.size());
  for (Index e = 0; e < exposures.size(); ++e) {
    const Vector exposure = Vector::Constant(values.size(), exposures[e].x);
    const Index possible =
        (values.array() <= family.range.high * exposures[e].x * (1 + 1e-15)).count();
    for (Index k = 0; k < mixing.means.size(); ++k) {
      execution.checkpoint();
      family.kernels({values.data(), exposure.data(), censored.data(), possible}, mixing.means[k],
                     logs.data());
      shares.head(possible).array() +=
          exposures[e].count * mixing.weights[k] * logs.head(possible).array().exp();
    }
  }
  return shares / exposures.counts().sum();
}

}  // namespace

SurvivalCurves compare_survival(const Sample& sample, const Family& family,
                                const MixingDistribution& mixing, double unmixed_mean,
                                const Execution& execution) {
  survey_sample(sample, family.model());
  mixing.check(family);
  family.model().require_mean(unmixed_mean, "the unmixed mean");
  const Rows rows(Sample{sample.values, sample.censored, {}, sample.frequencies});
  const double low = family.range().low == 0 && !family.discrete() ? 0 : rows[0].x;
  Vector values = Vector::LinSpaced(kPoints, low, rows[rows.size() - 1].x);
  if (family.discrete()) values = values.array().round();
  values.conservativeResize(std::unique(values.begin(), values.end()) - values.begin());
  const Rows exposures = typical_exposures(sample);
  const MixingDistribution point{Vector::Constant(1, unmixed_mean), Vector::Ones(1)};
  return {values, kaplan_meier(rows, values, family.discrete()),
          fitted_survival(family.model(), mixing, exposures, values, execution),
          fitted_survival(family.model(), point, exposures, values, execution)};
}

}  // namespace mixinfer
