#include "mixinfer/counts/information.hpp"

#include "bindings.hpp"

namespace mixinfer::bindings {

void bind_information(py::module_& module) {
  bind_options<InformationOptions>(module, "InformationOptions")
      .def_readwrite("method", &InformationOptions::method)
      .def_readwrite("tol", &InformationOptions::tolerance)
      .def_readwrite("seed", &InformationOptions::seed);

  py::class_<Information>(module, "Information")
      .def_static(
          "expected",
          [](const Model& model, const IntVectorView& trials, const InformationOptions& options,
             const Execution& execution) {
            return model.information(tally_sizes(trials), options, execution);
          },
          ReleaseGil())
      .def_static(
          "observed",
          [](const Model& model, const Counts& counts, const Execution& execution) {
            return model.observed_information(counts, execution);
          },
          ReleaseGil())
      .def("method", &Information::method)
      .def("error", &Information::error)
      .def("relative_error", &Information::relative_error, ReleaseGil())
      .def("identified", &Information::identified, ReleaseGil())
      .def("quadratic_form", &Information::quadratic_form)
      .def("matrix", &Information::matrix, ReleaseGil())
      .def("inverse", &Information::inverse, ReleaseGil())
      .def("log_determinant", &Information::log_determinant, ReleaseGil());

  module.def("trace_distance", &trace_distance);
}

}  // namespace mixinfer::bindings
