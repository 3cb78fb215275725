// The random-clumped model is a mixture in disguise. Each way to give the rows their leaders can
// have a maximum of its own, above all where the clusters are large and the model is not the truth.
#include "counts/fitting/climber.hpp"
#include "counts/models/clumped.hpp"

namespace mixinfer {
namespace {

constexpr double kSameHeight = 1e-3;
/// Attempts in a row that must fail: while only one maximum is known, and after that.
constexpr int kFailuresIfSmooth = 12;
constexpr int kFailuresIfRugged = 100;
/// Past the first few attempts, the search lasts this long at most, by the model of cost.
constexpr int kLeastAttempts = 4;
constexpr double kMostSeconds = 0.3;

/// Moves the probabilities at random or toward one row, and moves rho a little or draws it afresh.
Vector shaken(const Table& table, const Layout& layout, Vector point, Rng& rng) {
  auto probs = layout.probs(0).of(point);
  if (rng.uniform() < 0.5) {
    const double spread = 4 * rng.uniform();
    for (double& p : probs) p *= std::exp(spread * rng.normal());
  } else {
    const Index row = rng.below(table.rows());
    const double pull = std::exp(2 * rng.normal()) / table.total[row];
    for (const Cell cell : table.row(row)) probs[cell.column] += pull * cell.count;
  }
  auto dispersion = rho_block(layout, 0).of(point);
  if (rng.uniform() < 0.5) {
    dispersion[0] *= std::exp(rng.normal());
  } else {
    // Odds spread evenly in their logarithm, from where the largest cluster barely feels them.
    dispersion << 10 *
                      std::pow(0.1 / static_cast<double>(table.sizes.back().trials), rng.uniform()),
        1;
  }
  return point;
}

}  // namespace

Vector clumped_first_guess(const Likelihood& likelihood, const Layout& layout,
                           const Execution& execution) {
  const Surface surface{likelihood, layout, execution};
  const Goal goal{.tolerance = 1e-5, .max_iterations = 100};
  Climber climber;
  climber.climb(surface, scan_rho(likelihood, layout, 3, execution), goal);
  Vector best = climber.point().parameters;
  double highest = climber.point().loglik();

  // With a rare category the likelihood can be too flat for a climb to walk down to rho = 0.
  Vector multinomial(layout.size());
  multinomial << likelihood.table().column_totals, 0, 1, 1;
  Point edge;
  edge.move_to(surface, multinomial);
  if (edge.loglik() > highest) {
    best = edge.parameters;
    highest = edge.loglik();
  }

  Rng rng(0);
  double seconds = 0;
  int patience = kFailuresIfSmooth;
  for (int attempts = 0, failures = 0; failures < patience; ++attempts, ++failures) {
    if (attempts >= kLeastAttempts && seconds > kMostSeconds) break;
    climber.climb(surface, shaken(likelihood.table(), layout, best, rng), goal);
    seconds += climber.seconds();
    const double gain = climber.point().loglik() - highest;
    const double same = kSameHeight + climber.point().noise();
    if (std::abs(gain) > same) patience = kFailuresIfRugged;
    if (gain > same) {
      best = climber.point().parameters;
      highest = climber.point().loglik();
      failures = 0;
    }
  }
  return best;
}

}  // namespace mixinfer
