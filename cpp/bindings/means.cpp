#include "bindings.hpp"
#include "mixinfer/means/inference.hpp"

namespace mixinfer::bindings {
namespace {

void bind_family(py::module_& module) {
  py::class_<Family>(module, "Family")
      .def_static("exponential", &Family::exponential)
      .def_static("gamma", &Family::gamma)
      .def_static("normal", &Family::normal)
      .def_static("poisson", &Family::poisson)
      .def_static("binomial", &Family::binomial)
      .def_static("negative_binomial", &Family::negative_binomial)
      .def_property_readonly("name", &Family::name)
      .def_property_readonly("range", &Family::range)
      .def_property_readonly("discrete", &Family::discrete)
      .def("variance", [](const Family& family, double mean) { return family.variance()(mean); });
  py::class_<Sample>(module, "Sample").def(py::init<Vector, Vector, Vector, Vector>());
}

void bind_mixing(py::module_& module) {
  py::class_<MixingDistribution>(module, "MixingDistribution")
      .def(py::init<Vector, Vector>())
      .def_readonly("means", &MixingDistribution::means)
      .def_readonly("weights", &MixingDistribution::weights)
      .def("mean", &MixingDistribution::mean)
      .def("sd", &MixingDistribution::sd);
  py::class_<MixingWeights>(module, "MixingWeights")
      .def_readonly("weights", &MixingWeights::weights)
      .def_readonly("loglik", &MixingWeights::loglik)
      .def_readonly("gap", &MixingWeights::gap)
      .def_readonly("iterations", &MixingWeights::iterations);
  module.def("mixture_log_density", &mixture_log_density, ReleaseGil());
  module.def(
      "sample_mixture",
      [](const Family& family, const MixingDistribution& mixing, Index size, std::uint64_t seed) {
        Rng rng(seed);
        return sample_mixture(family, mixing, size, rng);
      },
      ReleaseGil());
  module.def("mixing_weights", &mixing_weights, ReleaseGil());
}

void bind_inference(py::module_& module) {
  py::class_<MeanOptions>(module, "MeanOptions").def(py::init<std::optional<Interval>, double>());
  py::class_<UnmixedFit>(module, "UnmixedFit")
      .def_readonly("estimate", &UnmixedFit::estimate)
      .def_readonly("interval", &UnmixedFit::interval)
      .def_readonly("loglik", &UnmixedFit::loglik);
  py::class_<MeanInference>(module, "MeanInference")
      .def_readonly("estimate", &MeanInference::estimate)
      .def_readonly("interval", &MeanInference::interval)
      .def_readonly("support", &MeanInference::support)
      .def_readonly("loglik", &MeanInference::loglik)
      .def_readonly("cutoff", &MeanInference::cutoff)
      .def_readonly("mixing", &MeanInference::mixing)
      .def_readonly("unmixed", &MeanInference::unmixed)
      .def_readonly("observations", &MeanInference::observations)
      .def_readonly("open_ended", &MeanInference::open_ended)
      .def_readonly("nodes", &MeanInference::nodes)
      .def_readonly("likelihood_error", &MeanInference::likelihood_error);
  module.def("infer_mean", &infer_mean, ReleaseGil());
}

}  // namespace

void bind_means(py::module_& module) {
  bind_family(module);
  bind_mixing(module);
  bind_inference(module);
}

}  // namespace mixinfer::bindings
