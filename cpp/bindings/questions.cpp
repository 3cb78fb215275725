#include "bindings.hpp"
#include "mixinfer/counts/diagnostics.hpp"
#include "mixinfer/counts/selection.hpp"

namespace mixinfer::bindings {
namespace {

void bind_selection(py::module_& module) {
  bind_options<SelectOptions>(module, "SelectOptions")
      .def_property("kinds", nullptr,
                    [](SelectOptions& options, const std::vector<std::string>& kinds) {
                      for (const std::string& kind : kinds) {
                        options.kinds.push_back(&model_kind(kind));
                      }
                    })
      .def_readwrite("components", &SelectOptions::components)
      .def_readwrite("criterion", &SelectOptions::criterion)
      .def_readwrite("seed", &SelectOptions::seed)
      .def_readwrite("effort", &SelectOptions::effort)
      .def_readwrite("folds", &SelectOptions::folds)
      .def_readwrite("replications", &SelectOptions::replications)
      .def_readwrite("alpha", &SelectOptions::alpha);
  py::class_<Candidate>(module, "Candidate")
      .def_readonly("fit", &Candidate::fit)
      .def_readonly("score", &Candidate::score)
      .def_readonly("p_value", &Candidate::p_value)
      .def_readonly("identified", &Candidate::identified);
  py::class_<Selection>(module, "Selection")
      .def_readonly("candidates", &Selection::candidates)
      .def_readonly("best", &Selection::best)
      .def_readonly("beside", &Selection::beside);
  module.def("select", &mixinfer::select, ReleaseGil());
  module.def("laplace_criterion", &laplace_criterion, ReleaseGil());
  module.def("smoothed", &smoothed, ReleaseGil());
  module.attr("PSEUDO_COUNT") = kPseudoCount;
}

void bind_diagnostics(py::module_& module) {
  py::class_<Histogram>(module, "Histogram")
      .def_readonly("of_shares", &Histogram::of_shares)
      .def_readonly("edges", &Histogram::edges)
      .def_readonly("observed", &Histogram::observed)
      .def_readonly("expected", &Histogram::expected)
      .def_readonly("by_component", &Histogram::by_component)
      .def_readonly("draws", &Histogram::draws);
  module.def("histogram", &histogram, ReleaseGil());
  module.def("residuals", &residuals, ReleaseGil());
}

}  // namespace

void bind_questions(py::module_& module) {
  bind_selection(module);
  bind_diagnostics(module);
}

}  // namespace mixinfer::bindings
