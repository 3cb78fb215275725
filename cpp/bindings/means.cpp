#include "bindings.hpp"
#include "mixinfer/means/diagnostics.hpp"
#include "mixinfer/means/local_mixture.hpp"
#include "mixinfer/means/posterior.hpp"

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
      [](const Family& family, const MixingDistribution& mixing, Index size, std::uint64_t seed,
         const Execution& execution) {
        Rng rng(seed);
        return sample_mixture(family, mixing, size, rng, execution);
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

void bind_mean_diagnostics(py::module_& module) {
  py::class_<MeanProfile>(module, "MeanProfile")
      .def_readonly("means", &MeanProfile::means)
      .def_readonly("loglik", &MeanProfile::loglik)
      .def_readonly("unmixed_loglik", &MeanProfile::unmixed_loglik);
  py::class_<MeanInfluence>(module, "MeanInfluence")
      .def_readonly("estimate", &MeanInfluence::estimate)
      .def_readonly("low", &MeanInfluence::low)
      .def_readonly("high", &MeanInfluence::high)
      .def_readonly("method", &MeanInfluence::method);
  py::class_<SurvivalCurves>(module, "SurvivalCurves")
      .def_readonly("values", &SurvivalCurves::values)
      .def_readonly("observed", &SurvivalCurves::observed)
      .def_readonly("mixed", &SurvivalCurves::mixed)
      .def_readonly("unmixed", &SurvivalCurves::unmixed);
  module.def("compare_survival", &compare_survival, ReleaseGil());
  module.def("profile_mean", &profile_mean, ReleaseGil());
  module.def("mean_sensitivity", &mean_sensitivity, ReleaseGil());
  module.def("mean_influence", &mean_influence, ReleaseGil());
}

void bind_local_mixtures(py::module_& module) {
  py::class_<Approximation>(module, "Approximation")
      .def_readonly("x", &Approximation::x)
      .def_readonly("means", &Approximation::means)
      .def_readonly("exact", &Approximation::exact)
      .def_readonly("approximate", &Approximation::approximate)
      .def_property_readonly("relative_error", &Approximation::relative_error);
  py::class_<LocalMixture>(module, "LocalMixture")
      .def(py::init<Family, double, Vector>())
      .def_property_readonly("mean", &LocalMixture::mean)
      .def_property_readonly("coefficients", &LocalMixture::coefficients)
      .def("density", &LocalMixture::density, ReleaseGil())
      .def("derivatives", &LocalMixture::derivatives, ReleaseGil())
      .def("inside_hard_boundary", &LocalMixture::inside_hard_boundary)
      .def("inside_soft_boundary", &LocalMixture::inside_soft_boundary)
      .def("approximation", &LocalMixture::approximation, ReleaseGil());
  py::class_<LocalFitOptions>(module, "LocalFitOptions")
      .def(py::init<Index, std::optional<Interval>, bool>());
  py::class_<LocalFit>(module, "LocalFit")
      .def_readonly("model", &LocalFit::model)
      .def_readonly("loglik", &LocalFit::loglik)
      .def_readonly("support", &LocalFit::support);
  module.def("fit_local_mixture", &fit_local_mixture, ReleaseGil());
}

/// The fields may come from a damaged file.
Expansion restore_expansion(const Family& family, double mean, bool orthogonal, Index terms,
                            const Vector& means, const Vector& eigenvalues,
                            const Matrix& eigenfunctions, double score_norm, double outside_norm) {
  const Index grid = means.size();
  if (grid < 2 || terms < 1 || terms > grid || eigenvalues.size() != grid ||
      eigenfunctions.rows() != grid || eigenfunctions.cols() != grid) {
    throw InvalidInput("the expansion's arrays do not fit together");
  }
  return {family,      mean,           orthogonal, terms,      means,
          eigenvalues, eigenfunctions, {},         score_norm, outside_norm};
}

void bind_expansion(py::module_& module) {
  py::class_<Hull>(module, "Hull")
      .def(py::init<Matrix>())
      .def_property_readonly("points", &Hull::points)
      .def_property_readonly("whitened", &Hull::whitened)
      .def_property_readonly("rank", &Hull::rank)
      .def("contains", &Hull::contains, ReleaseGil());
  bind_options<ExpansionOptions>(module, "ExpansionOptions")
      .def_readwrite("support", &ExpansionOptions::support)
      .def_readwrite("kernel", &ExpansionOptions::kernel)
      .def_readwrite("grid", &ExpansionOptions::grid)
      .def_readwrite("spacing", &ExpansionOptions::spacing)
      .def_readwrite("orthogonal", &ExpansionOptions::orthogonal)
      .def_readwrite("terms", &ExpansionOptions::terms)
      .def_readwrite("share", &ExpansionOptions::share)
      .def_readwrite("tolerance", &ExpansionOptions::tolerance);
  py::class_<Expansion>(module, "Expansion")
      .def(py::init(&restore_expansion))
      .def_readonly("orthogonal", &Expansion::orthogonal)
      .def_readonly("terms", &Expansion::terms)
      .def_readonly("means", &Expansion::means)
      .def_readonly("eigenvalues", &Expansion::eigenvalues)
      .def_readonly("eigenfunctions", &Expansion::eigenfunctions)
      .def_readonly("loglik_errors", &Expansion::loglik_errors)
      .def_readonly("score_norm", &Expansion::score_norm)
      .def_readonly("outside_norm", &Expansion::outside_norm)
      .def("shares", &Expansion::shares)
      .def("terms_for_share", &Expansion::terms_for_share)
      .def("functions", &Expansion::functions, ReleaseGil())
      .def("coefficients", &Expansion::coefficients)
      .def("density", &Expansion::density, ReleaseGil())
      .def("approximation", &Expansion::approximation, ReleaseGil())
      .def("error_bound", &Expansion::error_bound)
      .def("hull", &Expansion::hull, ReleaseGil());
  module.def("expand", &expand, ReleaseGil());
  py::class_<EffectiveTerms>(module, "EffectiveTerms")
      .def_readonly("by_share", &EffectiveTerms::by_share)
      .def_readonly("by_likelihood", &EffectiveTerms::by_likelihood);
  module.def("effective_terms", &effective_terms, ReleaseGil());
}

void bind_posterior(py::module_& module) {
  bind_options<PosteriorOptions>(module, "PosteriorOptions")
      .def_readwrite("prior", &PosteriorOptions::prior)
      .def_readwrite("effective_size", &PosteriorOptions::effective_size)
      .def_readwrite("seed", &PosteriorOptions::seed)
      .def_readwrite("half_width", &PosteriorOptions::half_width)
      .def_readwrite("terms", &PosteriorOptions::terms)
      .def_readwrite("kernel", &PosteriorOptions::kernel)
      .def_readwrite("outside_mass", &PosteriorOptions::outside_mass)
      .def_readwrite("order", &PosteriorOptions::order)
      .def_readwrite("triangulate", &PosteriorOptions::triangulate);
  py::class_<DensityCurve>(module, "DensityCurve")
      .def_readonly("means", &DensityCurve::means)
      .def_readonly("density", &DensityCurve::density);
  py::class_<MeanPosterior>(module, "MeanPosterior")
      .def_readonly("draws", &MeanPosterior::draws)
      .def_readonly("mean", &MeanPosterior::mean)
      .def_readonly("sd", &MeanPosterior::sd)
      .def_readonly("median", &MeanPosterior::median)
      .def_readonly("interval", &MeanPosterior::interval)
      .def_readonly("effective_size", &MeanPosterior::effective_size)
      .def_readonly("rhat", &MeanPosterior::rhat)
      .def_readonly("support", &MeanPosterior::support)
      .def_readonly("half_width", &MeanPosterior::half_width)
      .def_readonly("curve", &MeanPosterior::curve)
      .def_readonly("unmixed", &MeanPosterior::unmixed);
  module.def("mean_posterior", &mean_posterior, ReleaseGil());
}

}  // namespace

void bind_means(py::module_& module) {
  bind_family(module);
  bind_mixing(module);
  bind_inference(module);
  bind_mean_diagnostics(module);
  bind_local_mixtures(module);
  bind_expansion(module);
  bind_posterior(module);
}

}  // namespace mixinfer::bindings
