#include "counts/fitting/search.hpp"

#include <algorithm>
#include <cmath>

#include "counts/fitting/climber.hpp"

namespace mixinfer {
namespace {

// Each sample of the rows is this many times smaller than the next.
constexpr Index kGrowth = 4;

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

/// Whether some rows, few enough for a sample of that share to have missed them all, fit so badly
/// that a component of their own might gain `gain`.
bool has_outlying_group(const Surface& surface, const Vector& parameters, double share,
                        double gain) {
  Matrix joint = surface.likelihood.log_joint(surface.layout, parameters, surface.execution);
  Vector misfit = misfit_of_rows(surface.likelihood.table(), normalize_log_joint(joint));
  const Index count = std::min(static_cast<Index>(10 / share), misfit.size() - 1);
  std::nth_element(misfit.begin(), misfit.begin() + count, misfit.end(), std::greater{});
  return (misfit.head(count).array() - misfit[count]).sum() > gain;
}

}  // namespace

// Many rows make each climb slow and the best maximum plain. So the search runs on growing samples
// of the rows, and goes straight to the whole table once a sample has a clear leader.
Finalist search_for_maximum(const ModelKind& kind, const Surface& surface,
                            const FitOptions& options) {
  const Layout& layout = surface.layout;
  const Layout single(kind.fields(), 1, layout.categories());
  Vector guess = surface.likelihood.first_guess(single, surface.execution);
  if (layout.components() == 1) return {guess};
  if (layout.fields() > 1) {
    Climber climber;
    climber.climb({surface.likelihood, single, surface.execution}, guess, {.tolerance = 1e-3});
    // From the boundary, no component could develop an overdispersion of its own.
    guess += 0.99 * (climber.point().parameters - guess);
  }
  const Vector copies = copies_of(layout, guess);

  const Table& table = surface.likelihood.table();
  Rng rng(options.seed, ~std::uint64_t{0});
  std::vector<Finalist> finalists;
  for (Index size = std::max({Index{1000}, 200 * layout.components(), 4 * layout.size()});
       size * 2 < table.rows(); size *= kGrowth) {
    const Table sample = sample_of(table, size, rng);
    const auto likelihood = kind.likelihood(sample);
    const Surface part{*likelihood, layout, surface.execution};
    Tournament heat(kind, part, copies, {rng.bits(), options.effort, true});
    heat.enter(finalists);
    heat.play();
    finalists = heat.finalists();
    // A start from a sample must leave room for the categories that the sample missed.
    const double room = static_cast<double>(layout.components()) / static_cast<double>(size);
    for (Finalist& finalist : finalists) smooth(layout, room * copies, finalist.parameters);
    if (!heat.is_clear()) continue;

    const double share = static_cast<double>(size) / table.clusters;
    Finalist& leader = finalists.front();
    if (has_outlying_group(surface, leader.parameters, share, heat.merger_loss() / share / 2)) {
      leader.hits = 0;
    } else if (!heat.leader_has_thin_cells()) {
      return {leader.parameters};
    }
    break;
  }

  Tournament whole(kind, surface, copies, {rng.bits(), options.effort});
  whole.enter(finalists);
  whole.play();
  return whole.finalists().front();
}

}  // namespace mixinfer
