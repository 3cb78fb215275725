#include "means/profiler.hpp"

#include <cmath>

#include "means/polish.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

// These are in units of log-likelihood.
constexpr double kSolverTolerance = 1e-6;
/// The most that one atom, and that all together, may gain from a finer grid.
constexpr double kGridTolerance = 1e-4;
constexpr double kTotalGridTolerance = 3e-3;
/// From this near the wanted height, the tangent finishes the search with about its square as
/// error.
constexpr double kTangentReach = 5e-3;

constexpr int kMostRounds = 200;
/// How much stiffer a pull is than the profile, so that the mean lands near its target.
constexpr double kStiffness = 30;

/// The limit on the sum, over the atoms, of the squared number of earlier ones that share a row
/// with each. It measures the work of one Newton step.
constexpr double kMostOverlap = 3e9;

/// Judged from the rows alone, with an atom wherever the last one is too far for a row.
void require_few_overlaps(const RowLikelihood& likelihood) {
  constexpr double kAtomReach = 1.5;
  const FamilyModel& family = likelihood.family();
  const Rows& rows = likelihood.rows();
  if (std::pow(rows.size(), 3) <= kMostOverlap) return;
  std::vector<Band> bands;
  double atom = 0;
  double overlap = 0;
  for (Index i = 0, first = 0; i < rows.size(); ++i) {
    const auto place = [&](double mean) { return family.to_scale(mean, rows[i].exposure); };
    const double mean = likelihood.best_mean(i);
    if (rows[i].censored != 0 || (!bands.empty() && place(mean) - place(atom) < kAtomReach))
      continue;
    atom = mean;
    const Band band = likelihood.varying_band(atom);
    while (first < std::ssize(bands) && bands[first].last <= band.first) ++first;
    overlap += std::pow(std::ssize(bands) - first, 2);
    bands.push_back(band);
  }
  require<LimitExceeded>(
      overlap <= kMostOverlap, "the data spread over so many standard deviations of the ",
      family.name,
      " family, with exposures so unequal, that the fit would take minutes; leave out the rows ",
      "of least exposure, or use a family with more variance");
}

LikelihoodMatrix starting_matrix(const RowLikelihood& likelihood, const Execution& execution) {
  require_few_overlaps(likelihood);
  return {likelihood, starting_grid(likelihood), execution};
}

}  // namespace

Profiler::Profiler(RowLikelihood likelihood, double centre, double standard_error,
                   const Execution& execution)
    : execution_(execution),
      likelihood_(std::move(likelihood)),
      matrix_(starting_matrix(likelihood_, execution)),
      origin_(centre),
      standard_error_(standard_error),
      solver_(matrix_, centre) {
  settle({});
  on_grid_ = current();
  maximum_ = polished(on_grid_, likelihood_);
}

ProfilePoint Profiler::current() const {
  const auto [low, high] = likelihood_.support();
  return {std::clamp(origin_ + solver_.mean(), low, high), solver_.loglik(), solver_.tilt(),
          solver_.mixing()};
}

void Profiler::settle(const Pull& pull) {
  do {
    solver_.solve(pull, kSolverTolerance, execution_);
  } while (refine_grid());
}

// A parabola through the slacks around an atom shows where it would rather be, and its bend bounds
// what the atom could gain inside a cell.
bool Profiler::refine_grid() {
  const double tolerance = std::min(kGridTolerance, kTotalGridTolerance / solver_.atoms().size());
  std::vector<double> added;
  Index next_cell = 0;
  for (const auto& [column, weight] : solver_.atoms()) {
    if (matrix_.size() < 3) break;
    const Index middle = std::clamp<Index>(column, 1, matrix_.size() - 2);
    const double span = matrix_.mean(middle + 1) - matrix_.mean(middle - 1);
    const auto place = [&](Index j) { return (matrix_.mean(j) - matrix_.mean(middle)) / span; };
    const auto slope = [&](Index j) {
      return (solver_.slack(j) - solver_.slack(middle)) / place(j);
    };
    const double bend = std::abs(slope(middle - 1) - slope(middle + 1));
    if (!(bend > 0)) continue;
    const double peak = (place(middle - 1) + slope(middle - 1) / bend) / 2;
    // The parabola is rough, so cells this near its peak are suspects too. At an edge of the
    // support it is fitted on one side alone, and may even bend the wrong way.
    const double margin = column == middle ? 0.15 : 1;
    const Index last_cell = std::min(column, matrix_.size() - 2);
    for (Index cell = std::max(column - 1, next_cell); cell <= last_cell; ++cell) {
      const double share = place(cell + 1) - place(cell);
      const double gain = weight * bend * share * share / 4;
      const double start = matrix_.mean(cell);
      const bool suspect = peak > place(cell) - margin && peak < place(cell + 1) + margin;
      if (!suspect || gain < tolerance || share * span < 1e-13 * std::abs(start)) continue;
      const int parts = static_cast<int>(std::min(8.0, 1 + 1.3 * std::sqrt(gain / tolerance)));
      for (int part = 1; part < parts; ++part) added.push_back(start + share * span * part / parts);
      next_cell = cell + 1;
    }
  }
  if (added.empty()) return false;
  const MixingDistribution mixing = solver_.mixing();
  matrix_.insert(added, execution_);
  solver_.restart_from(mixing);
  return true;
}

double Profiler::loglik_of_point_mass(double mean) const {
  const Rows& rows = likelihood_.rows();
  Vector kernels(rows.padded_size());
  Vector constants(rows.padded_size());
  likelihood_.family().kernels(rows.span(), mean, kernels.data());
  likelihood_.family().constants(rows.span(), constants.data());
  return rows.counts().head(rows.size()).dot((kernels + constants).head(rows.size()));
}

// Newton's method in the distance from the maximum, on a power law fitted to the last point: the
// fall is quadratic near the maximum and linear once weight moves to the edge of the support.
Profiler::End Profiler::end(double side, double drop) {
  const double edge = side > 0 ? likelihood_.support().high : likelihood_.support().low;
  const double edge_loglik = loglik_of_point_mass(edge);
  if (maximum_.loglik - edge_loglik <= drop) {
    return {edge, {edge, edge_loglik, 0, {Vector::Constant(1, edge), Vector::Ones(1)}}};
  }
  solver_.restart_from(on_grid_.mixing);
  const double centre = solver_.mean();
  const double room = side * (edge - origin_ - centre);
  const double unseen_share = -std::expm1(-drop / matrix_.counts().sum());
  // Weight unseen_share can always move to the edge, so the end lies at least that far out.
  Interval bracket{unseen_share * room, room};
  double distance = std::max(std::sqrt(2 * drop) * standard_error_, bracket.low);
  if (distance >= room) distance = (bracket.low + room) / 2;
  double tilt = drop / distance * (distance > bracket.low ? 2 : 1);
  double power = 2;
  double tolerance = drop / 4;
  for (int round = 0; round < kMostRounds; ++round) {
    const Pull pull{side * tilt, centre + side * distance, kStiffness * power * tilt / distance};
    solver_.solve(pull, tolerance, execution_);
    double fall = on_grid_.loglik - solver_.loglik();
    const bool settled =
        std::abs(fall - drop) < 20 * kTangentReach || tolerance == kSolverTolerance;
    if (settled) {
      const Index columns = matrix_.size();
      settle(pull);
      fall = on_grid_.loglik - solver_.loglik();
      // A coarser grid overstated the fall, so what seemed too far may not be.
      if (matrix_.size() > columns) bracket.high = room;
    }
    const double reached = side * (solver_.mean() - centre);
    const double slope = side * solver_.tilt();
    if (std::abs(fall - drop) < kTangentReach * std::min(1.0, drop) && slope > 0) {
      const double last = std::min(room, reached + (drop - fall) / slope);
      return {origin_ + (centre + side * last), current()};
    }
    if (fall < drop) {
      bracket.low = std::max(bracket.low, reached);
    } else if (fall - solver_.gap() > drop) {
      bracket.high = std::min(bracket.high, reached);
    }
    const bool closed = bracket.high - bracket.low <= 1e-7 * bracket.high;
    if (closed && settled) {
      return {bracket.high == room ? edge : origin_ + (centre + side * bracket.high), current()};
    }
    const double miss = closed ? 0 : std::abs(fall - drop);
    tolerance = std::max(kSolverTolerance, std::min(tolerance, miss) / 4);
    if (reached > 0 && slope > 0 && fall > 1e-4 * drop) {
      power = std::clamp(slope * reached / fall, 1.0, 1e9);
      distance = reached * std::pow(drop / fall, 1 / power);
      tilt = power * drop / distance;
    } else {
      distance = reached > distance / 2 ? 4 * distance : distance;
      tilt = std::max(2 * slope, drop / distance);
    }
    if (!(distance >= bracket.low && distance < bracket.high)) {
      distance = distance < bracket.low ? bracket.low : 0.2 * bracket.low + 0.8 * bracket.high;
    }
  }
  throw NotConverged("the search for an end of the interval did not converge");
}

double Profiler::at(double mean) {
  const auto [low, high] = likelihood_.support();
  if (mean < low || mean > high) return -kInfinity;
  if (mean == low || mean == high) return loglik_of_point_mass(mean);
  const double target = mean - origin_;
  const bool crossing = (mean > maximum_.mean) != (origin_ + solver_.mean() > maximum_.mean);
  const bool nearer = std::abs(mean - maximum_.mean) < std::abs(target - solver_.mean());
  if (crossing || nearer) solver_.restart_from(on_grid_.mixing);
  const double scale = std::min(
      {std::max(standard_error_, std::abs(mean - maximum_.mean)), mean - low, high - mean});
  Pull pull{crossing || nearer ? 0 : solver_.tilt(), target, kStiffness / (scale * scale)};
  for (int round = 0; round < kMostRounds; ++round, pull.stiffness *= 4) {
    settle(pull);
    const double miss = target - solver_.mean();
    if (pull.stiffness * miss * miss < kGridTolerance && std::abs(miss) < 1e-3 * scale) {
      const double fall = on_grid_.loglik - (solver_.loglik() - solver_.tilt() * miss);
      return maximum_.loglik - std::max(0.0, fall);
    }
    pull.tilt = solver_.tilt();
  }
  throw NotConverged(text("the profile likelihood did not converge at the mean ", mean));
}

ProfilePoint Profiler::tilted(double tilt) {
  solver_.restart_from(on_grid_.mixing);
  settle({.tilt = tilt});
  return current();
}

}  // namespace mixinfer
