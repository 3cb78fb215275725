#include <cmath>

#include "counts/resampling.hpp"
#include "mixinfer/study/count_experiment.hpp"

namespace mixinfer {
namespace {

// Enough that a search and its tolerances treat the expected frequencies as exact.
constexpr double kPopulation = 1e6;
constexpr double kLeastMultiple = 25;

Model with_spare_components(const Model& truth, Index components) {
  std::vector<Index> chosen(components);
  for (Index l = 0; l < components; ++l) chosen[l] = l % truth.components();
  const Model copies = truth.with_components(chosen);
  Vector parameters = copies.parameters();
  auto weights = copies.layout().weights().of(parameters);
  weights.setZero();
  weights.head(truth.components()) = truth.weights();
  return copies.with_parameters(std::move(parameters));
}

}  // namespace

NearestModel nearest_model(const Model& truth, const ClusterSizes& sizes, const ModelKind& kind,
                           Index components, const Execution& execution) {
  require_components(kind, components);
  if (&kind == &truth.kind() && components >= truth.components()) {
    return {components == truth.components() ? truth : with_spare_components(truth, components)};
  }
  double clusters = 0;
  for (const SizeClass& size : sizes) clusters += size.clusters;
  const auto [counts, drawn] =
      population_of(truth, sizes, {kLeastMultiple * clusters, kInfinity}, execution);
  const double scale = (drawn > 0 ? drawn : kPopulation) / clusters;
  return {fit(kind, counts.with_frequencies(scale * counts.frequencies()), {components}, execution)
              .model,
          drawn > 0 ? 1 / std::sqrt(scale) : 0};
}

}  // namespace mixinfer
