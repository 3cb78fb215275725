#include "mixinfer/counts/intervals.hpp"

#include <algorithm>
#include <cmath>

#include "counts/inference/profile.hpp"
#include "counts/inference/statistics.hpp"
#include "numeric/distributions.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr double kAffordableSeconds = 10;

/// A parameter that needs an interval of its own.
struct Place {
  const Block* block;
  Index entry;
};

/// The second entry of a pair is 1 less the first, and a lone weight is 1.
std::vector<Place> places_of(const Layout& layout) {
  std::vector<Place> places;
  for (const Block& block : layout.blocks()) {
    const Index count = block.size > 2 ? block.size : block.size - 1;
    for (Index j = 0; j < count; ++j) places.push_back({&block, block.offset + j});
  }
  return places;
}

Interval wilson_interval(double share, double trials, double quantile) {
  const double pad = quantile * quantile;
  const double reach = quantile * std::sqrt(trials * share * (1 - share) + pad / 4);
  const double above = trials * share + pad / 2 + reach;
  return {trials * share * share / above, share == 1 ? 1 : std::min(above / (trials + pad), 1.0)};
}

/// For an estimate of 0 or 1, the trials of a binomial whose likelihood falls no faster from there.
double trials_at_boundary(const Point& top, const Place& place, double value) {
  const auto trials = [&](Index j) {
    return std::clamp(-top.excess[j], 0.0, top.evaluation.metric[j] / 4);
  };
  if (value == 0) return trials(place.entry);
  double least = kInfinity;
  for (Index j = place.block->offset; j < place.block->offset + place.block->size; ++j) {
    if (j != place.entry) least = std::min(least, trials(j));
  }
  return least;
}

std::vector<Place> places_to_profile(std::vector<Place> places, IntervalMethod method,
                                     double seconds_each) {
  if (method == IntervalMethod::profile) return places;
  const auto affordable = [&] {
    return seconds_each * static_cast<double>(places.size()) <= kAffordableSeconds;
  };
  if (method != IntervalMethod::automatic) return {};
  if (affordable()) return places;
  std::erase_if(places,
                [](const Place& p) { return p.block->field.kind == FieldKind::categories; });
  return affordable() ? places : std::vector<Place>();
}

double natural(const Block& block, double stored) {
  return block.field.kind == FieldKind::root ? std::sqrt(stored) : stored;
}

void set_from_variances(const Point& top, const Information& information, IntervalMethod method,
                        double quantile, Intervals& out, const Execution& execution) {
  const Model& model = information.model();
  const Vector variances = information.variances(execution);
  const Vector errors = standard_errors(information, execution);
  for (const Place& place : places_of(model.layout())) {
    const Index j = place.entry;
    const double value = model.parameters()[j];
    if (method == IntervalMethod::wald && errors[j] > 0) {
      out.low[j] = std::max(natural(*place.block, value) - quantile * errors[j], 0.0);
      out.high[j] = std::min(natural(*place.block, value) + quantile * errors[j], 1.0);
      continue;
    }
    const double trials =
        errors[j] > 0 ? value * (1 - value) / variances[j] : trials_at_boundary(top, place, value);
    const Interval stored = wilson_interval(value, trials, quantile);
    out.low[j] = natural(*place.block, stored.low);
    out.high[j] = natural(*place.block, stored.high);
    out.methods[j] = IntervalMethod::wilson;
  }
}

}  // namespace

Intervals confidence_intervals(const Fit& fit, const IntervalOptions& options,
                               const Execution& execution) {
  require_level(options.level);
  return confidence_intervals(fit, fit.information({}, execution), options, execution);
}

Intervals confidence_intervals(const Fit& fit, const Information& information,
                               const IntervalOptions& options, const Execution& execution) {
  require_level(options.level);
  require<NotConverged>(fit.converged, "the fit did not converge, so it has no intervals");
  const Layout& layout = fit.model.layout();
  require_at_estimate(information, fit);
  const double quantile = -normal_quantile((1 - options.level) / 2);
  const auto likelihood = fit.model.kind().likelihood(fit.counts.table());
  const Surface surface{*likelihood, layout, execution};
  Point top;
  top.move_to(surface, fit.model.parameters());

  const double end_seconds = profile_end_seconds(surface);
  const std::vector<Place> places = places_of(layout);
  const std::vector<Place> profiled = places_to_profile(places, options.method, 2 * end_seconds);
  const bool all_profiled = profiled.size() == places.size();
  const IntervalMethod method = all_profiled                             ? IntervalMethod::profile
                                : options.method == IntervalMethod::wald ? IntervalMethod::wald
                                                                         : IntervalMethod::wilson;
  Intervals out{Vector::Ones(layout.size()), Vector::Ones(layout.size()),
                std::vector(layout.size(), method)};
  if (!all_profiled) set_from_variances(top, information, method, quantile, out, execution);

  std::vector<Bearing> bearings;
  for (const Place& place : profiled) {
    for (const int side : {-1, 1}) bearings.push_back({place.block, place.entry, side});
    out.methods[place.entry] = IntervalMethod::profile;
  }
  const Vector ends = profile_ends(surface, top, information, bearings, quantile);
  for (Index i = 0; i < ends.size(); ++i) {
    const Bearing& bearing = bearings[i];
    (bearing.side < 0 ? out.low : out.high)[bearing.entry] = natural(*bearing.block, ends[i]);
  }

  for (const Block& block : layout.blocks()) {
    if (block.size != 2) continue;
    out.low[block.offset + 1] = 1 - out.high[block.offset];
    out.high[block.offset + 1] = 1 - out.low[block.offset];
    out.methods[block.offset + 1] = out.methods[block.offset];
  }
  return out;
}

std::vector<Index> theta_entries(const Layout& layout) {
  std::vector<Index> entries;
  entries.reserve(layout.theta_size());
  for (const Block& block : layout.blocks()) {
    for (Index j = 0; j + 1 < block.size; ++j) entries.push_back(block.offset + j);
  }
  return entries;
}

}  // namespace mixinfer
