#include "counts/fitting/tournament.hpp"

#include <algorithm>
#include <cmath>

#include "counts/fitting/climber.hpp"
#include "counts/fitting/partition.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr std::size_t kEliteSize = 6;
constexpr double kRoughTolerance = 1e-6;
constexpr Index kRoughIterations = 500;
// Climbs that end closer than this have found the same maximum.
constexpr double kSameHeight = 5e-5;

// Fresh starts that must agree on a clear leader, and on any other.
constexpr double kHitsIfClear = 3;
constexpr double kHitsOtherwise = 9;
// Attempts in a row that must fail, for each component, where fresh starts do not agree.
constexpr double kFailuresIfClear = 4;
constexpr double kFailuresOtherwise = 150;
// A rugged surface is searched for this long at most, in modelled seconds on one thread.
constexpr double kSecondsOtherwise = 0.5;
constexpr double kLeastAttempts = 12;

}  // namespace

Tournament::Tournament(const Surface& surface, Vector copies, std::uint64_t seed, double effort,
                       double persistence)
    : surface_(surface),
      copies_(std::move(copies)),
      any_row_(Vector::Map(surface.likelihood.table().frequency.data(),
                           surface.likelihood.table().rows())),
      seed_(seed),
      effort_(effort),
      persistence_(persistence) {}

void Tournament::enter(const std::vector<Vector>& starts) {
  for (const Vector& start : starts) {
    record(climb(start, elite_.empty() ? -kInfinity : elite_[0].loglik, surface_.execution));
  }
}

void Tournament::play() {
  if (elite_.empty()) play_batch(4, 0);
  do {
    const bool early = attempts_ < 8;
    play_batch(early ? 1 : 3, early ? 3 : 5);
  } while (!is_over());
}

void Tournament::confirm() {
  constexpr Index kMoves = 2;
  play_batch(0, kMoves);
  if (failures_ < kMoves) play();
}

bool Tournament::is_clear() const {
  // A component that fits only noise gains about half its number of parameters, or somewhat more.
  const Layout& layout = surface_.layout;
  const double gain_from_noise =
      20 + 1.5 * static_cast<double>(layout.size() / layout.components());
  return merger_loss_ > gain_from_noise &&
         (elite_.size() == 1 || elite_[1].loglik < elite_[0].loglik - rivalry_margin());
}

double Tournament::rivalry_margin() const { return 5 + merger_loss_ / 4; }

std::vector<Vector> Tournament::finalists() const {
  std::vector<Vector> result;
  for (const Summit& summit : elite_) {
    if (summit.loglik >= elite_[0].loglik - rivalry_margin()) result.push_back(summit.parameters);
  }
  return result;
}

bool Tournament::is_over() const {
  const auto components = static_cast<double>(surface_.layout.components());
  const double hits = elite_[0].hits / effort_;
  const double failures = failures_ / effort_;
  if (is_clear()) return hits >= kHitsIfClear || failures >= kFailuresIfClear * components;
  if (hits >= kHitsIfClear + persistence_ * kHitsOtherwise ||
      failures >= persistence_ * kFailuresOtherwise * components)
    return true;
  // Out of time, it still goes on while moves keep finding components that were missed.
  return seconds_ >= effort_ * persistence_ * kSecondsOtherwise &&
         static_cast<double>(attempts_) >= effort_ * kLeastAttempts &&
         (failures >= 4 || static_cast<double>(attempts_) >= effort_ * kLeastAttempts * components);
}

void Tournament::play_batch(Index fresh, Index moves) {
  // Most moves leave from the leader; the others keep a second line of descent alive.
  std::vector<const Summit*> parents(fresh + moves, nullptr);
  for (Index move = 0; move < moves; ++move) {
    const bool leader = move < 3 || is_clear();
    Summit& parent = elite_[leader ? 0 : (attempts_ / 4 + move) % std::ssize(elite_)];
    if (!parent.near) parent.near = std::make_unique<Neighbourhood>(surface_, parent.parameters);
    parents[fresh + move] = &parent;
  }
  std::vector<Summit> summits(parents.size());
  const double each = 30 * surface_.likelihood.evaluation_seconds(surface_.layout);
  const Loop batch{fresh + moves, "searching", each * static_cast<double>(fresh + moves)};
  parallel_for(batch, surface_.execution, [&](Index i, const Execution& inner) {
    Rng rng(seed_, attempts_ + i);
    summits[i] = attempt(parents[i], rng, inner);
  });
  for (Summit& summit : summits) record(std::move(summit));
}

Tournament::Summit Tournament::attempt(const Summit* parent, Rng& rng,
                                       const Execution& execution) const {
  const Surface own{surface_.likelihood, surface_.layout, execution};
  Vector start = parent ? parent->near->draw(rng) : random_start(own, copies_, any_row_, rng);
  // Rows cling to their components where there are few of them for each parameter.
  const bool few_rows =
      own.likelihood.table().clusters < 4 * static_cast<double>(own.layout.size());
  const bool by_partition = few_rows && rng.uniform() < 0.6;
  if (by_partition) repartition(own, rng.uniform() < 0.5 ? 0 : 3 * rng.uniform(), rng, start);

  const double rival = elite_.empty() ? -kInfinity : (parent ? parent : &elite_.back())->loglik;
  Summit summit = climb(start, rival, execution);
  summit.hits = parent ? 0 : 1;
  if (by_partition) summit.seconds += repartition_seconds(own);
  return summit;
}

Tournament::Summit Tournament::climb(const Vector& start, double rival,
                                     const Execution& execution) const {
  Climber climber;
  climber.climb({surface_.likelihood, surface_.layout, execution}, start,
                {.tolerance = kRoughTolerance, .max_iterations = kRoughIterations, .rival = rival});
  return {.parameters = climber.point().parameters,
          .loglik = climber.point().loglik(),
          .seconds = climber.seconds()};
}

void Tournament::record(Summit summit) {
  ++attempts_;
  ++failures_;
  seconds_ += summit.seconds;
  if (!elite_.empty() && std::isnan(summit.loglik)) return;
  const double same = kSameHeight + 1e-13 * std::abs(summit.loglik);
  for (Summit& known : elite_) {
    if (std::abs(known.loglik - summit.loglik) > same) continue;
    known.hits += summit.hits;
    return;
  }
  const auto place = std::ranges::find_if(
      elite_, [&](const Summit& known) { return known.loglik < summit.loglik; });
  if (place == elite_.begin()) {
    failures_ = 0;
    Vector merged = summit.parameters;
    const Merger cheapest = mergers_by_cost(surface_.layout, merged).front();
    merge_components(surface_.layout, cheapest.lighter, cheapest.heavier, merged);
    Point point;
    point.move_to(surface_, merged);
    merger_loss_ = std::max(0.0, summit.loglik - point.loglik());
  }
  elite_.insert(place, std::move(summit));
  if (elite_.size() > kEliteSize) elite_.pop_back();
}

}  // namespace mixinfer
