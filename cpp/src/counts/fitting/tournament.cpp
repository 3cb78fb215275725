#include "counts/fitting/tournament.hpp"

#include <algorithm>
#include <cmath>

#include "counts/fitting/climber.hpp"
#include "counts/fitting/partition.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr std::size_t kEliteSize = 6;
constexpr Index kRoughIterations = 500;

// Fresh starts that must agree on a clear leader, and on one that merely has no near tie.
constexpr double kHitsIfClear = 3;
constexpr double kHitsOtherwise = 12;
constexpr double kNearTie = 3;
constexpr Index kEarlyAttempts = 24;
// Shakes in a row that must fail, where the leader has thin cells.
constexpr double kShakes = 24;
// Attempts in a row that must fail, for each component, where fresh starts do not settle it.
constexpr double kFailuresIfClear = 4;
constexpr double kFailuresOtherwise = 150;
// A rugged surface is searched for this long at most, in modelled seconds on one thread.
constexpr double kSecondsOtherwise = 0.25;
// Components this many times further apart than noise could set them pull any row from each other.
constexpr double kFarApart = 4;

/// Twice the log-likelihood that would separate two points if the rows were labelled, with each
/// component of the first paired to the nearest of the second.
double matched_distance(const Layout& layout, const Point& point, const Vector& other) {
  const Vector mine = point.roots.cwiseAbs();
  const Vector theirs = other.cwiseSqrt();
  const Vector& metric = point.evaluation.metric;
  double total = 0;
  for (Index a = 0; a < layout.components(); ++a) {
    double nearest = kInfinity;
    for (Index b = 0; b < layout.components(); ++b) {
      const Index weight = layout.weights().offset;
      double distance = metric[weight + a] * std::pow(mine[weight + a] - theirs[weight + b], 2);
      for (Index f = 0; f < layout.fields() && distance < nearest; ++f) {
        const Block& own = layout.block(f, a);
        distance += (own.of(mine) - layout.block(f, b).of(theirs)).cwiseAbs2().dot(own.of(metric));
      }
      nearest = std::min(nearest, distance);
    }
    total += nearest;
  }
  return total;
}

/// Rows cling to their components where there are few of them for each parameter, and a climb then
/// takes hundreds of steps to move each. `repartition` moves them at once, but as if the components
/// were multinomials.
double share_to_repartition(const Surface& surface) {
  const double rows_per_parameter =
      surface.likelihood.table().clusters / static_cast<double>(surface.layout.size());
  if (rows_per_parameter >= 3) return 0;
  if (surface.layout.fields() > 1) return 0.3;
  return rows_per_parameter < 0.3 ? 1 : 0.6;
}

}  // namespace

Tournament::Tournament(const ModelKind& kind, const Surface& surface, Vector copies,
                       const Rules& rules)
    : kind_(kind),
      surface_(surface),
      copies_(std::move(copies)),
      any_row_(Vector::Map(surface.likelihood.table().frequency.data(),
                           surface.likelihood.table().rows())),
      rules_(rules) {}

void Tournament::enter(const std::vector<Finalist>& finalists) {
  for (const Finalist& finalist : finalists) {
    const double rival = elite_.empty() ? -kInfinity : elite_[0].loglik;
    Summit summit = climb(finalist.parameters, rival, surface_.execution);
    summit.hits = finalist.hits;
    record(std::move(summit));
  }
}

void Tournament::play() {
  if (elite_.empty()) {
    play_batch({.fresh = 2});
    play_batch({.fresh = 2});
    play_batch({.moves = 4});
  }
  while (true) {
    const bool shakes = thin_ && !rules_.on_sample;
    if (!is_over()) {
      play_batch(attempts_ < kEarlyAttempts ? Batch{2, 2} : shakes ? Batch{1, 3, 4} : Batch{3, 5});
    } else if (shakes && needs_shaking()) {
      play_batch({.shakes = 2});
    } else {
      return;
    }
  }
}

bool Tournament::needs_shaking() const {
  const double shakes = failed_shakes_ / rules_.effort;
  if (seconds_ >= rules_.effort * kSecondsOtherwise)
    return shakes < 2 && since_leap_ < kEarlyAttempts;
  return shakes < (seconds_ < rules_.effort * kSecondsOtherwise / 20 ? kShakes : kShakes / 4);
}

// A component that fits only noise gains about half its number of parameters, or somewhat more.
double Tournament::gain_from_noise() const {
  const Layout& layout = surface_.layout;
  return 20 + 1.5 * static_cast<double>(layout.size()) / static_cast<double>(layout.components());
}

bool Tournament::has_strong_groups(double loglik) const {
  Point one_group;
  one_group.move_to(surface_, copies_);
  const auto splits = static_cast<double>(surface_.layout.components() - 1);
  return loglik - one_group.loglik() > splits * kFarApart * gain_from_noise();
}

// It costs as much as dozens of climbs, and a plain climb finds a strong group that was missed.
bool Tournament::skips_repartition() const {
  return quick_attempts_ > 0 || merger_loss_ > kFarApart * gain_from_noise();
}

double Tournament::rivalry_margin() const { return 5 + merger_loss_ / 4; }

bool Tournament::is_clear() const {
  return merger_loss_ > gain_from_noise() &&
         (elite_.size() == 1 || elite_[1].loglik < elite_[0].loglik - rivalry_margin());
}

std::vector<Finalist> Tournament::finalists() const {
  std::vector<Finalist> result;
  for (const Summit& summit : elite_) {
    if (summit.loglik < elite_[0].loglik - rivalry_margin()) break;
    result.push_back(summit);
  }
  return result;
}

bool Tournament::is_over() const {
  const auto components = static_cast<double>(surface_.layout.components());
  const double hits = elite_[0].hits / rules_.effort;
  const double failures = failures_ / rules_.effort;
  if (is_clear()) return hits >= kHitsIfClear || failures >= kFailuresIfClear * components;
  if (rules_.on_sample) return since_leap_ >= 2 + components;

  const bool near_tie = (elite_.size() > 1 && elite_[1].loglik > elite_[0].loglik - kNearTie) ||
                        (merger_loss_ < kNearTie && components > 2);
  if (hits >= (near_tie ? 10 : 1) * kHitsOtherwise) return true;
  if (failures >= kFailuresOtherwise * components) return true;
  // Out of time, it still goes on while moves keep finding components that were missed.
  return seconds_ >= rules_.effort * kSecondsOtherwise &&
         since_leap_ >= rules_.effort * (6 + components);
}

void Tournament::play_batch(const Batch& batch) {
  const Index size = batch.fresh + batch.moves + batch.shakes;
  // Most moves leave from the leader; the others keep a second line of descent alive.
  std::vector<const Summit*> parents(size, nullptr);
  std::fill_n(parents.rbegin(), batch.shakes, elite_.data());
  for (Index move = 0; move < batch.moves; ++move) {
    const bool leader = move < 3 || attempts_ < kEarlyAttempts || is_clear();
    Summit& parent = elite_[leader ? 0 : (attempts_ / 4 + move) % std::ssize(elite_)];
    if (!parent.near) parent.near = std::make_unique<Neighbourhood>(surface_, parent.parameters);
    parents[batch.fresh + move] = &parent;
  }
  std::vector<Summit> summits(parents.size());
  const double each = 20 * surface_.likelihood.evaluation_seconds(surface_.layout);
  const Loop loop{size, "searching", each * static_cast<double>(size)};
  parallel_for(loop, surface_.execution, [&](Index i, const Execution& inner) {
    Rng rng(rules_.seed, attempts_ + i);
    summits[i] = attempt(parents[i], i >= size - batch.shakes, rng, inner);
  });
  failed_shakes_ += static_cast<double>(batch.shakes);
  for (Summit& summit : summits) record(std::move(summit));
}

Tournament::Summit Tournament::attempt(const Summit* parent, bool shake, Rng& rng,
                                       const Execution& execution) const {
  const Surface own{surface_.likelihood, surface_.layout, execution};
  Vector start = shake    ? shaken(kind_, own, parent->parameters, copies_, rng)
                 : parent ? parent->near->draw(rng)
                          : random_start(own, copies_, any_row_, rng);
  const bool by_partition = rng.uniform() < share_to_repartition(own) && !skips_repartition();
  if (by_partition) repartition(own, rng.uniform() < 0.5 ? 0 : 3 * rng.uniform(), rng, start);

  const double rival = elite_.empty() ? -kInfinity : (parent ? parent : &elite_.back())->loglik;
  Summit summit = climb(start, rival, execution);
  summit.hits = parent ? 0 : 1;
  if (by_partition) summit.seconds += repartition_seconds(own);
  return summit;
}

Tournament::Summit Tournament::climb(const Vector& start, double rival,
                                     const Execution& execution) const {
  const Summit* joined = nullptr;
  Climber climber;
  climber.climb({surface_.likelihood, surface_.layout, execution}, start,
                {.tolerance = rules_.on_sample ? 1e-3 : 1e-6,
                 .max_iterations = kRoughIterations,
                 .rival = rival,
                 .is_settled = [&](const Point& at) {
                   joined = summit_just_above(at);
                   return joined != nullptr;
                 }});
  Summit summit;
  summit.parameters = joined ? joined->parameters : climber.point().parameters;
  summit.loglik = joined ? joined->loglik : climber.point().loglik();
  summit.seconds = climber.seconds();
  summit.trace = climber.trace();
  return summit;
}

/// A known maximum that a climb at `point` is sure to reach, so that it need not go on.
const Tournament::Summit* Tournament::summit_just_above(const Point& point) const {
  const double reach = std::clamp(merger_loss_ / 100, 1e-3, thin_ && !rules_.on_sample ? 1e-2 : 1);
  for (const Summit& known : elite_) {
    const double gap = known.loglik - point.loglik();
    if (gap > 0 && gap < reach &&
        matched_distance(surface_.layout, point, known.parameters) < 20 * reach) {
      return &known;
    }
  }
  return nullptr;
}

void Tournament::record(Summit summit) {
  ++attempts_;
  if (quick_attempts_ > 0) {
    --quick_attempts_;
  } else {
    ++failures_;
    ++since_leap_;
  }
  seconds_ += summit.seconds;
  if (!elite_.empty() && std::isnan(summit.loglik)) return;
  const double same_height = (rules_.on_sample ? 2e-2 : 5e-5) + 1e-13 * std::abs(summit.loglik);
  for (Summit& known : elite_) {
    if (std::abs(known.loglik - summit.loglik) > same_height) continue;
    known.hits += summit.hits;
    if (summit.loglik > known.loglik) known.parameters = std::move(summit.parameters);
    known.loglik = std::max(known.loglik, summit.loglik);
    return;
  }
  const auto place = std::ranges::find_if(
      elite_, [&](const Summit& known) { return known.loglik < summit.loglik; });
  if (place == elite_.begin()) {
    failures_ = failed_shakes_ = 0;
    thin_ = has_thin_cells(surface_.likelihood.table(), surface_.layout, summit.parameters);
    if (elite_.empty() || summit.loglik > elite_[0].loglik + gain_from_noise()) {
      since_leap_ = 0;
      if (share_to_repartition(surface_) > 0 && has_strong_groups(summit.loglik)) {
        quick_attempts_ = 2 * surface_.layout.components();
      }
    }
    merger_loss_ = loss_from_cheapest_merger(surface_, summit.parameters, summit.loglik);
  }
  elite_.insert(place, std::move(summit));
  if (elite_.size() > kEliteSize) elite_.pop_back();
}

}  // namespace mixinfer
