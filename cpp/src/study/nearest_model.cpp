#include <algorithm>
#include <cmath>

#include "counts/resampling.hpp"
#include "mixinfer/study/count_experiment.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

// Enough that a search and its tolerances treat the expected frequencies as exact.
constexpr double kPopulation = 1e6;
constexpr double kSampledCells = 4e6;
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

ClusterSizes multiplied(ClusterSizes sizes, double multiple) {
  for (SizeClass& size : sizes) size.clusters *= multiple;
  return sizes;
}

}  // namespace

NearestModel nearest_model(const Model& truth, const ClusterSizes& sizes, const ModelKind& kind,
                           Index components, const Execution& execution) {
  require_components(kind, components);
  if (&kind == &truth.kind() && components >= truth.components()) {
    return {components == truth.components() ? truth : with_spare_components(truth, components)};
  }
  double clusters = 0;
  double cells = 0;
  for (const SizeClass& size : sizes) {
    clusters += size.clusters;
    cells += size.clusters * static_cast<double>(std::min(size.trials, truth.categories()));
  }
  require(cells > 0, "a study needs at least one cluster that is not empty");
  const auto fitted = [&](const Counts& counts) {
    return fit(kind, counts, {components}, execution).model;
  };
  if (const auto whole =
          expected_counts(truth, multiplied(sizes, kPopulation / clusters), execution)) {
    return {fitted(*whole)};
  }
  const double multiple = std::max(kLeastMultiple, std::floor(kSampledCells / cells));
  Rng rng(0, ~std::uint64_t{0});
  const Resampler draw(truth, multiplied(sizes, multiple), execution);
  return {fitted(draw(rng, execution)), 1 / std::sqrt(multiple)};
}

}  // namespace mixinfer
