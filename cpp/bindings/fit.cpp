#include "mixinfer/counts/fit.hpp"

#include "bindings.hpp"

namespace mixinfer::bindings {

void bind_fit(py::module_& module) {
  bind_options<FitOptions>(module, "FitOptions")
      .def_readwrite("components", &FitOptions::components)
      .def_readwrite("method", &FitOptions::method)
      .def_readwrite("start", &FitOptions::start)
      .def_readwrite("seed", &FitOptions::seed)
      .def_readwrite("effort", &FitOptions::effort)
      .def_readwrite("tol", &FitOptions::tolerance)
      .def_readwrite("max_iterations", &FitOptions::max_iterations);

  py::class_<Fit>(module, "Fit")
      .def(py::init([](const Model& model, const Counts& counts, double loglik, bool converged,
                       FitMethod method) {
        if (model.categories() != counts.categories()) {
          throw InvalidInput("the model and the counts differ in their categories");
        }
        return Fit{model, counts, loglik, converged, method};
      }))
      .def_property_readonly("model", [](const Fit& fit) { return fit.model; })
      .def_readonly("loglik", &Fit::loglik)
      .def_readonly("converged", &Fit::converged)
      .def_readonly("method", &Fit::method)
      .def_readonly("trace", &Fit::trace)
      .def("n_parameters", &Fit::n_parameters)
      .def("aic", &Fit::aic)
      .def("bic", &Fit::bic)
      .def("icl", &Fit::icl, ReleaseGil())
      .def("information", &Fit::information, ReleaseGil());

  module.def(
      "fit",
      [](std::string_view kind, const Counts& counts, const FitOptions& options,
         const Execution& execution) { return fit(model_kind(kind), counts, options, execution); },
      ReleaseGil());
  module.def("standard_errors", &standard_errors, ReleaseGil());
}

}  // namespace mixinfer::bindings
