#include "counts/fitting/search.hpp"

#include <algorithm>
#include <cmath>

#include "counts/fitting/climber.hpp"
#include "counts/fitting/tournament.hpp"

namespace mixinfer {
namespace {

// Each sample of the rows is this many times smaller than the next.
constexpr Index kGrowth = 4;
// Where a sample has no clear leader, more rows help more than more attempts.
constexpr double kPersistenceOnSample = 0.02;

/// About `size` rows, drawn at even steps of frequency. The table's order is as good as random.
Table sample_of(const Table& table, Index size, Rng& rng) {
  SparseRows rows{.columns = table.columns};
  const double step = table.clusters / static_cast<double>(size);
  double position = rng.uniform();
  for (Index i = 0; i < table.rows(); ++i) {
    position += table.frequency[i] / step;
    const double drawn = std::floor(position);
    position -= drawn;
    if (drawn > 0) rows.add_row(table.row(i), drawn);
  }
  return Table(std::move(rows));
}

/// A start from a sample must leave room for the categories that the sample missed.
void smooth(const Layout& layout, const Vector& copies, Index rows, std::vector<Vector>& starts) {
  const double share = static_cast<double>(layout.components()) / static_cast<double>(rows);
  for (Vector& start : starts) start += share * (copies - start);
}

}  // namespace

// Many rows make each climb slow and the best maximum plain. So the search runs on growing samples
// of the rows, and goes straight to the whole table once a sample has a clear leader.
Vector search_for_maximum(const ModelKind& kind, const Surface& surface,
                          const FitOptions& options) {
  const Layout& layout = surface.layout;
  const Layout single(kind.fields(), 1, layout.categories());
  Vector guess = surface.likelihood.first_guess(single, surface.execution);
  if (layout.components() == 1) return guess;
  if (layout.fields() > 1) {
    Climber climber;
    climber.climb({surface.likelihood, single, surface.execution}, guess, {.tolerance = 1e-3});
    // From the boundary, no component could develop an overdispersion of its own.
    guess += 0.99 * (climber.point().parameters - guess);
  }
  const Vector copies = copies_of(layout, guess);

  const Table& table = surface.likelihood.table();
  Rng rng(options.seed, ~std::uint64_t{0});
  std::vector<Vector> finalists;
  bool clear = false;
  for (Index size = std::max({Index{1000}, 200 * layout.components(), 4 * layout.size()});
       !clear && size * 2 < table.rows(); size *= kGrowth) {
    const Table sample = sample_of(table, size, rng);
    const auto likelihood = kind.likelihood(sample);
    const Surface part{*likelihood, layout, surface.execution};
    Tournament heat(part, copies, rng.bits(), options.effort, kPersistenceOnSample);
    heat.enter(finalists);
    heat.play();
    clear = heat.is_clear();
    finalists = heat.finalists();
    smooth(layout, copies, size, finalists);
  }

  Tournament whole(surface, copies, rng.bits(), options.effort, 1);
  whole.enter(finalists);
  if (clear) {
    whole.confirm();
  } else {
    whole.play();
  }
  return whole.finalists().front();
}

}  // namespace mixinfer
