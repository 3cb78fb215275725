#include "bindings.hpp"
#include "mixinfer/counts/classifier.hpp"
#include "mixinfer/counts/contrasts.hpp"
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
      .def_readonly("surcharge", &Candidate::surcharge)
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

  py::class_<GoodnessOfFit::Check>(module, "FitCheck")
      .def_readonly("aspect", &GoodnessOfFit::Check::aspect)
      .def_readonly("statistic", &GoodnessOfFit::Check::statistic)
      .def_readonly("expected", &GoodnessOfFit::Check::expected)
      .def_readonly("p_value", &GoodnessOfFit::Check::p_value);
  py::class_<GoodnessOfFit>(module, "GoodnessOfFit")
      .def_readonly("checks", &GoodnessOfFit::checks)
      .def_readonly("statistic", &GoodnessOfFit::statistic)
      .def_readonly("simulated", &GoodnessOfFit::simulated)
      .def_readonly("p_value", &GoodnessOfFit::p_value);
  module.def(
      "goodness_of_fit",
      [](const Fit& fit, Index replications, std::uint64_t seed, const Execution& execution) {
        return goodness_of_fit(fit, {replications, seed}, execution);
      },
      ReleaseGil());

  py::class_<OverdispersionTest>(module, "OverdispersionTest")
      .def_readonly("statistic", &OverdispersionTest::statistic)
      .def_readonly("p_value", &OverdispersionTest::p_value)
      .def_readonly("method", &OverdispersionTest::method)
      .def_readonly("simulated", &OverdispersionTest::simulated)
      .def_readonly("variance_ratio", &OverdispersionTest::variance_ratio);
  module.def(
      "overdispersion_test",
      [](const Counts& counts, Index replications, std::uint64_t seed, const Execution& execution) {
        return overdispersion_test(counts, {replications, seed}, execution);
      },
      ReleaseGil());
}

void bind_contrasts(py::module_& module) {
  py::class_<Contrast>(module, "Contrast")
      .def_readonly("component", &Contrast::component)
      .def_readonly("category", &Contrast::category)
      .def_readonly("inside", &Contrast::inside)
      .def_readonly("outside", &Contrast::outside)
      .def_property_readonly("difference", &Contrast::difference)
      .def_readonly("stderr", &Contrast::standard_error)
      .def_readonly("interval", &Contrast::interval)
      .def_readonly("clear", &Contrast::clear);
  module.def(
      "contrasts",
      [](const Fit& fit, const Information& information, Index top, double level,
         const Execution& execution) {
        return contrasts(fit, information, {top, level}, execution);
      },
      ReleaseGil());
}

void bind_classifier(py::module_& module) {
  bind_options<ClassifierOptions>(module, "ClassifierOptions")
      .def_readwrite("models", &ClassifierOptions::models)
      .def_readwrite("priors", &ClassifierOptions::priors)
      .def_readwrite("pseudo_count", &ClassifierOptions::pseudo_count);
  py::class_<Classifier>(module, "Classifier")
      .def(py::init<std::vector<Model>, const VectorView&>())
      .def("models", [](const Classifier& rule) { return rule.models(); })
      .def("priors", &Classifier::priors)
      .def("is_linear", &Classifier::is_linear)
      .def("coefficients", &Classifier::coefficients)
      .def("discriminants", &Classifier::discriminants, ReleaseGil())
      .def("probabilities", &Classifier::probabilities, ReleaseGil())
      .def("predict", &Classifier::predict, ReleaseGil());
  module.def("train_classifier", &train_classifier, ReleaseGil());

  py::class_<ErrorRate>(module, "ErrorRate")
      .def_readonly("confusion", &ErrorRate::confusion)
      .def_readonly("by_class", &ErrorRate::by_class)
      .def_readonly("rate", &ErrorRate::rate)
      .def_readonly("stderr", &ErrorRate::standard_error)
      .def("interval", &ErrorRate::interval);
  module.def("error_rate", &error_rate, ReleaseGil());
  module.def(
      "cross_validated_error",
      [](const Counts& counts, const IntVectorView& labels, const ClassifierOptions& options,
         Index folds, std::uint64_t seed, const Execution& execution) {
        return cross_validated_error(counts, labels, options, {folds, seed}, execution);
      },
      ReleaseGil());
  module.def(
      "model_error",
      [](const Classifier& rule, const Counts& like, Index draws, std::uint64_t seed,
         const Execution& execution) {
        return model_error(rule, like.sizes(), draws, seed, execution);
      },
      ReleaseGil());
}

}  // namespace

void bind_questions(py::module_& module) {
  bind_selection(module);
  bind_diagnostics(module);
  bind_contrasts(module);
  bind_classifier(module);
}

}  // namespace mixinfer::bindings
