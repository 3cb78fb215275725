#include "counts/fitting/search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "counts/fitting/climber.hpp"
#include "counts/fitting/starts.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr Index kBatch = 4;
constexpr double kRoughTolerance = 1e-5;

struct Summit {
  Vector parameters;
  double loglik = -kInfinity;
  Index evaluations = 0;
};

}  // namespace

Vector search_for_maximum(const ModelKind& kind, const Surface& surface,
                          const FitOptions& options) {
  const Layout single(kind.fields(), 1, surface.layout.categories());
  Climber climber;
  climber.climb({surface.likelihood, single, surface.execution},
                surface.likelihood.first_guess(single), {.tolerance = kRoughTolerance});
  if (surface.layout.components() == 1) return climber.point().parameters;

  const Table& table = surface.likelihood.table();
  const Vector copies = copies_of(surface.layout, climber.point().parameters);
  const AliasTable any_row(Vector::Map(table.frequency.data(), table.rows()));
  const double patience =
      options.effort * (8 + 6 * static_cast<double>(surface.layout.components()));
  Summit best;
  std::optional<Neighbourhood> near;
  for (Index tried = 0, failures = 0; failures < patience; tried += kBatch) {
    std::vector<Summit> summits(kBatch);
    const Loop batch{kBatch, "searching",
                     kBatch * 30 * surface.likelihood.evaluation_seconds(surface.layout)};
    parallel_for(batch, surface.execution, [&](Index i, const Execution& inner) {
      Rng rng(options.seed, tried + i);
      const Vector start =
          near && i > 0 ? near->draw(rng) : random_start(surface, copies, any_row, rng);
      Climber own;
      own.climb({surface.likelihood, surface.layout, inner}, start,
                {.tolerance = kRoughTolerance, .max_iterations = 1000, .rival = best.loglik});
      summits[i] = {own.point().parameters, own.point().loglik(), own.evaluations()};
    });
    Summit& top = *std::ranges::max_element(summits, {}, &Summit::loglik);
    failures += kBatch;
    if (top.loglik > best.loglik + 1e-3) {
      failures = 0;
      near.emplace(surface, top.parameters);
    }
    if (top.loglik > best.loglik) best = std::move(top);
  }
  return best.parameters;
}

}  // namespace mixinfer
