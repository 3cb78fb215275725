#include "bindings.hpp"
#include "mixinfer/counts/bootstrap.hpp"
#include "mixinfer/counts/hypotheses.hpp"
#include "mixinfer/counts/intervals.hpp"
#include "mixinfer/counts/matching.hpp"
#include "mixinfer/counts/planning.hpp"
#include "mixinfer/counts/region.hpp"

namespace mixinfer::bindings {
namespace {

void bind_confidence(py::module_& module) {
  module.def(
      "confidence_intervals",
      [](const Fit& fit, const Information& information, double level, IntervalMethod method,
         const Execution& execution) {
        Intervals found = confidence_intervals(fit, information, {level, method}, execution);
        return std::tuple(std::move(found.low), std::move(found.high), std::move(found.methods));
      },
      ReleaseGil());
  module.def("theta_entries", [](const Model& model) { return theta_entries(model.layout()); });

  py::class_<ConfidenceRegion>(module, "ConfidenceRegion")
      .def(py::init<const Fit&, Information, double>())
      .def("threshold", &ConfidenceRegion::threshold)
      .def("at_model", py::overload_cast<const Model&>(&ConfidenceRegion::statistic, py::const_))
      .def("at_theta",
           py::overload_cast<const VectorView&>(&ConfidenceRegion::statistic, py::const_))
      .def("log_volume", &ConfidenceRegion::log_volume, ReleaseGil())
      .def("projection", &ConfidenceRegion::projection, ReleaseGil());

  module.def(
      "bootstrap",
      [](const Fit& fit, Index replications, std::uint64_t seed, const Execution& execution) {
        return bootstrap(fit, {replications, seed}, execution);
      },
      ReleaseGil());
  module.def("column_deviations", &column_deviations, ReleaseGil());
  module.def("percentile_intervals", &percentile_intervals, ReleaseGil());
}

void bind_tests(py::module_& module) {
  py::class_<ChiSquaredTest>(module, "ChiSquaredTest")
      .def_readonly("statistic", &ChiSquaredTest::statistic)
      .def_readonly("degrees", &ChiSquaredTest::degrees)
      .def_readonly("p_value", &ChiSquaredTest::p_value)
      .def_readonly("simulated", &ChiSquaredTest::simulated)
      .def_readonly("drawn", &ChiSquaredTest::drawn);
  module.def(
      "test_model",
      [](const Fit& fit, const Model& null, Statistic statistic, Index samples, std::uint64_t seed,
         const std::optional<Information>& information, const Execution& execution) {
        return test_model(fit, null, {statistic, samples, seed, information}, execution);
      },
      ReleaseGil());
  module.def("match_components", &match_components);

  py::class_<Derived>(module, "Derived")
      .def(py::init([](const Vector& estimate, const Matrix& covariance) {
        if (covariance.rows() != estimate.size() || covariance.cols() != estimate.size()) {
          throw InvalidInput("the covariance needs a row and a column for each estimate");
        }
        return Derived{estimate, covariance};
      }))
      .def_readonly("estimate", &Derived::estimate)
      .def_readonly("covariance", &Derived::covariance)
      .def("standard_errors", &Derived::standard_errors)
      .def("intervals", &Derived::intervals)
      .def("test", &Derived::test, ReleaseGil());
  module.def("linear_functions", &linear_functions, ReleaseGil());
  // The function takes its model by value, since Python may keep it.
  module.def(
      "delta_method",
      [](const Information& information, const std::function<Vector(Model)>& function,
         const Execution& execution) { return delta_method(information, function, execution); });
}

void bind_planning(py::module_& module) {
  py::class_<Effect>(module, "Effect")
      .def("power", &Effect::power)
      .def("clusters_for", &Effect::clusters_for);
  py::class_<Planner>(module, "Planner")
      .def(
          py::init([](const Model& truth, const IntVectorView& trials, const Execution& execution) {
            return Planner(truth, tally_sizes(trials), execution);
          }),
          ReleaseGil())
      .def("drawn", &Planner::drawn)
      .def("standard_errors", &Planner::standard_errors, ReleaseGil())
      .def("clusters_for", &Planner::clusters_for, ReleaseGil())
      .def("model_effect", py::overload_cast<const Model&>(&Planner::effect, py::const_))
      .def("linear_effect",
           py::overload_cast<const MatrixView&, const VectorView&, const Execution&>(
               &Planner::effect, py::const_),
           ReleaseGil());
}

}  // namespace

void bind_intervals(py::module_& module) {
  bind_confidence(module);
  bind_tests(module);
  bind_planning(module);
}

}  // namespace mixinfer::bindings
