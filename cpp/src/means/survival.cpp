#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "means/rows.hpp"
#include "means/survey.hpp"
#include "mixinfer/means/diagnostics.hpp"

namespace mixinfer {
namespace {

constexpr Index kPoints = 200;

struct Exit {
  double value = 0;
  /// Negative for a censored row.
  double count = 0;
};

/// An integer that rises with `value`.
std::uint64_t rank_of(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return value < 0 ? ~bits : bits | std::uint64_t{1} << 63;
}

/// A radix sort from the leading bits, which is faster than `std::sort` and can be interrupted.
void sort_by_value(std::span<Exit> exits, const Execution& execution) {
  if (exits.size() <= 24) {
    std::ranges::sort(exits, {}, &Exit::value);
    return;
  }
  if (exits.size() > 1000) execution.checkpoint();
  const auto [least, greatest] = std::ranges::minmax(exits, {}, &Exit::value);
  const std::uint64_t origin = rank_of(least.value);
  const std::uint64_t range = rank_of(greatest.value) - origin;
  if (range == 0) return;
  const int bits = std::min<int>(16, std::bit_width(exits.size()) + 1);
  const int shift = std::max(0, static_cast<int>(std::bit_width(range)) - bits);
  const auto bucket = [&](const Exit& exit) { return (rank_of(exit.value) - origin) >> shift; };
  std::vector<std::size_t> ends((range >> shift) + 2);
  for (const Exit& exit : exits) ++ends[bucket(exit) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (const Exit& exit : std::vector(exits.begin(), exits.end()))
    exits[ends[bucket(exit)]++] = exit;
  for (std::size_t start = 0; const std::size_t end : ends) {
    if (end > start + 1) sort_by_value(exits.subspan(start, end - start), execution);
    start = end;
  }
}

std::vector<Exit> sorted_exits(const Sample& sample, const Execution& execution) {
  std::vector<Exit> exits;
  exits.reserve(sample.values.size());
  for (Index first = 0; first < sample.values.size(); first += Block::kSize) {
    const Block block(sample, first);
    for (Index i = 0; i < block.size; ++i) {
      const Row row = block[i];
      if (row.count > 0) exits.push_back({row.x, row.count * (1 - 2 * row.censored)});
    }
  }
  sort_by_value(exits, execution);
  return exits;
}

/// A row censored at a value outlasts the deaths there; for counts it is only known to reach that
/// value, so it leaves first.
Vector kaplan_meier(const std::vector<Exit>& exits, const Vector& values, bool discrete) {
  Vector shares(values.size());
  double at_risk = 0;
  for (const Exit& exit : exits) at_risk += std::abs(exit.count);
  double share = 1;
  auto next = exits.begin();
  for (Index k = 0; k < values.size(); ++k) {
    while (next != exits.end() && next->value < values[k]) {
      double deaths = 0;
      double leaving = 0;
      for (const double value = next->value; next != exits.end() && next->value == value; ++next) {
        deaths += (next->count + std::abs(next->count)) / 2;
        leaving += std::abs(next->count);
      }
      share *= 1 - deaths / std::max(1.0, discrete ? at_risk - leaving + deaths : at_risk);
      at_risk -= leaving;
    }
    shares[k] = share;
  }
  return shares;
}

/// Evenly spaced quantiles of the exposures, as the values of a table.
Rows typical_exposures(const Sample& sample, const Execution& execution) {
  if (sample.exposure.size() == 0) return Rows(std::vector{Row{.x = 1}});
  std::vector<Row> all;
  double total = 0;
  const Sample exposures{.values = sample.exposure, .frequencies = sample.frequencies};
  for (const auto [value, count] : sorted_exits(exposures, execution)) {
    if (all.empty() || all.back().x != value) all.push_back({.x = value, .count = 0});
    all.back().count += count;
    total += count;
  }
  if (std::ssize(all) <= kPoints) return Rows(std::move(all));
  const double step = total / kPoints;
  std::vector<Row> chosen;
  double passed = 0;
  for (const Row& row : all) {
    passed += row.count;
    while (passed > step * (std::ssize(chosen) + 0.5)) chosen.push_back({.x = row.x});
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
  const std::vector<Exit> exits = sorted_exits(sample, execution);
  const double low = family.range().low == 0 && !family.discrete() ? 0 : exits.front().value;
  Vector values = Vector::LinSpaced(kPoints, low, exits.back().value);
  if (family.discrete()) values = values.array().round();
  values.conservativeResize(std::unique(values.begin(), values.end()) - values.begin());
  const Rows exposures = typical_exposures(sample, execution);
  const MixingDistribution point{Vector::Constant(1, unmixed_mean), Vector::Ones(1)};
  return {values, kaplan_meier(exits, values, family.discrete()),
          fitted_survival(family.model(), mixing, exposures, values, execution),
          fitted_survival(family.model(), point, exposures, values, execution)};
}

}  // namespace mixinfer
