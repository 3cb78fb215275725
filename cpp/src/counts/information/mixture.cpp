#include "counts/information/mixture.hpp"

#include "counts/information/routes.hpp"
#include "numeric/require.hpp"

namespace mixinfer {

Vector complete_information(const Model& model, const ClusterSizes& sizes) {
  double clusters = 0;
  double trials = 0;
  for (const SizeClass& size : sizes) {
    clusters += size.clusters;
    trials += size.clusters * static_cast<double>(size.trials);
  }
  const Layout& layout = model.layout();
  Vector diagonal(layout.size());
  for (Index l = 0; l < layout.components(); ++l) {
    layout.probs(l).of(diagonal).setConstant(4 * trials * model.weights()[l]);
  }
  layout.weights().of(diagonal).setConstant(4 * clusters);
  return diagonal;
}

Information mixture_information(const Model& model, const ClusterSizes& sizes,
                                const InformationOptions& options, const Execution& execution) {
  if (options.method == InformationMethod::approximate) {
    return {model, {complete_information(model, sizes)}, options.method};
  }
  if (model.components() == 1) {
    return {model, {complete_information(model, sizes)}, InformationMethod::exact};
  }
  require<LimitExceeded>(mixture_information_in_reach(model, sizes), "too many outcomes");
  return enumerated_information(model, sizes, execution);
}

bool mixture_information_in_reach(const Model& model, const ClusterSizes& sizes) {
  return model.components() == 1 ||
         (model.layout().size() < 100 && outcome_count(model, sizes) < 1e6);
}

}  // namespace mixinfer
