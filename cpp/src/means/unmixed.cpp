#include "means/unmixed.hpp"

#include <cmath>

#include "numeric/maximum.hpp"

namespace mixinfer {
namespace {

Rows sufficient_rows(const Rows& rows) {
  if (!rows.plain()) return rows;
  const double count = rows.counts().sum();
  const double total =
      rows.counts().dot(Eigen::Map<const Vector>(rows.span().x, rows.padded_size()));
  const double mean = std::clamp(total / count, rows[0].x, rows[rows.size() - 1].x);
  return Rows(std::vector{Row{.x = mean, .exposure = rows[0].exposure, .count = count}});
}

}  // namespace

UnmixedLikelihood::UnmixedLikelihood(const Rows& rows, const FamilyModel& family)
    : family_(family), rows_(sufficient_rows(rows)) {
  Vector constants(rows.padded_size());
  family.constants(rows.span(), constants.data());
  constant_ = rows.counts().dot(constants);
  if (!rows.plain()) return;
  const double mean = std::min(rows_[0].rate(), family.range.high);
  constant_ += sum_of_kernels(rows, mean) - sum_of_kernels(rows_, mean);
}

double UnmixedLikelihood::sum_of_kernels(const Rows& rows, double mean) const {
  Block::Buffer kernels;
  double total = 0;
  for (Index first = 0; first < rows.size(); first += Block::kSize) {
    const Index last = std::min(first + Block::kSize, rows.size());
    family_.kernels(rows.span(first, last), mean, kernels.data());
    for (Index i = first; i < last; ++i) total += rows[i].count * kernels[i - first];
  }
  return total;
}

double UnmixedLikelihood::operator()(double mean) const {
  return family_.has_mean(mean) ? constant_ + sum_of_kernels(rows_, mean) : -kInfinity;
}

// The searches run on the variance-stabilising scale, where the likelihood is nearly a parabola.
UnmixedFit UnmixedLikelihood::fit(const Survey& survey, double drop) const {
  const double exposure = survey.mean_exposure;
  const auto mean_at = [&](double z) { return family_.from_scale(z, exposure); };
  const auto height = [&](double z) { return std::max((*this)(mean_at(z)), -1e300); };
  const auto at_edge = [&](double z) {
    return mean_at(z) <= family_.range.low || mean_at(z) >= family_.range.high;
  };
  const double unit = 1 / std::sqrt(survey.observations);
  Probe peak{family_.to_scale(survey.mean, exposure), (*this)(survey.mean)};
  double estimate = survey.mean;
  const auto first_below = [&](double floor, double step) {
    while (height(peak.at + step) >= floor && !at_edge(peak.at + step)) step *= 2;
    return peak.at + step;
  };
  if (!rows_.plain()) {
    const Interval range{first_below(peak.value, -unit), first_below(peak.value, unit)};
    const Probe found = find_maximum(height, range, 1e-7 * unit);
    if (found.value > peak.value) peak = found;
    estimate = mean_at(peak.at);
  }
  const auto end = [&](double side) {
    const double floor = peak.value - drop;
    const double far = first_below(floor, 1.2 * side * unit * std::sqrt(2 * drop));
    if (height(far) >= floor) return mean_at(far);
    const auto excess = [&](double z) {
      return std::sqrt(drop) - std::sqrt(std::max(0.0, peak.value - height(z)));
    };
    return mean_at(find_root(excess, {peak.at, std::sqrt(drop)}, {far, excess(far)}, 1e-9 * unit));
  };
  return {estimate, {std::min(end(-1), estimate), std::max(end(1), estimate)}, peak.value};
}

}  // namespace mixinfer
