#include "mixinfer/study/study.hpp"

#include "bindings.hpp"
#include "mixinfer/study/batch.hpp"

namespace mixinfer::bindings {
namespace {

ClusterSizes sizes_of(const std::vector<std::pair<std::int64_t, double>>& pairs) {
  ClusterSizes sizes;
  for (const auto& [trials, clusters] : pairs) sizes.push_back({trials, clusters});
  return sizes;
}

void bind_experiments(py::module_& module) {
  using Pairs = std::vector<std::pair<std::int64_t, double>>;
  py::class_<Columns>(module, "Columns")
      .def_readonly("targets", &Columns::targets)
      .def_readonly("statistics", &Columns::statistics)
      .def_readonly("degrees", &Columns::degrees)
      .def_readonly("intervals", &Columns::intervals)
      .def("width", &Columns::width);

  py::class_<Replications>(module, "Replications")
      .def(py::init<IntVector, Vector, Matrix, Matrix, Matrix, Matrix, Matrix>())
      .def_static("blank", &Replications::blank, ReleaseGil())
      .def_readonly("outcomes", &Replications::outcomes)
      .def_readonly("logliks", &Replications::logliks)
      .def_readonly("estimates", &Replications::estimates)
      .def_readonly("statistics", &Replications::statistics)
      .def_readonly("p_values", &Replications::p_values)
      .def_readonly("low", &Replications::low)
      .def_readonly("high", &Replications::high);

  py::class_<Experiment>(module, "Experiment")
      .def("columns", &Experiment::columns)
      .def("rehearse", &Experiment::rehearse, ReleaseGil())
      .def("replicate", &replicate, ReleaseGil());

  py::class_<CountExperiment, Experiment>(module, "CountExperiment")
      .def(py::init([](const Model& truth, const Pairs& sizes, const Model& target, Start start,
                       FitMethod method, const std::optional<std::vector<Statistic>>& statistics,
                       const std::vector<IntervalMethod>& intervals, double level,
                       const std::optional<Model>& null, const Execution& execution) {
             return CountExperiment({truth, sizes_of(sizes), target, start, method, statistics,
                                     intervals, level, null},
                                    execution);
           }),
           ReleaseGil())
      .def("identified", &CountExperiment::identified)
      .def(
          "sample",
          [](const CountExperiment& experiment, std::uint64_t seed, std::uint64_t replication,
             const Execution& execution) {
            Rng rng(seed, replication);
            return experiment.sample(rng, execution);
          },
          ReleaseGil())
      .def("analyse", &CountExperiment::analyse, ReleaseGil());

  module.def(
      "nearest_model",
      [](const Model& truth, const Pairs& sizes, std::string_view kind, Index components,
         const Execution& execution) {
        NearestModel nearest =
            nearest_model(truth, sizes_of(sizes), model_kind(kind), components, execution);
        return std::pair(std::move(nearest.model), nearest.error);
      },
      ReleaseGil());

  py::class_<MeanExperiment, Experiment>(module, "MeanExperiment")
      .def(py::init([](const Family& family, const MixingDistribution& mixing, Index size,
                       const Family& fitted, const MeanOptions& options,
                       std::optional<double> null) {
        return MeanExperiment({family, mixing, size, fitted, options, null});
      }))
      .def(
          "sample",
          [](const MeanExperiment& experiment, std::uint64_t seed, std::uint64_t replication) {
            Rng rng(seed, replication);
            return experiment.sample(rng);
          },
          ReleaseGil());
}

void bind_tally(py::module_& module) {
  py::class_<Figures>(module, "Figures")
      .def_readonly("value", &Figures::value)
      .def_readonly("error", &Figures::error)
      .def_readonly("count", &Figures::count);
  py::class_<Tally>(module, "Tally")
      .def(py::init<Columns>())
      .def(py::init([](const Columns& columns, const Matrix& moments, const IntMatrix& histograms,
                       const IntMatrix& outcomes) {
        return Tally(columns, {moments, histograms, outcomes});
      }))
      .def("state",
           [](const Tally& tally) {
             const Tally::State& state = tally.state();
             return std::tuple(state.moments, state.histograms, state.outcomes);
           })
      .def("add", &Tally::add)
      .def("replications", &Tally::replications)
      .def("mean", &Tally::mean)
      .def("bias", &Tally::bias)
      .def("rmse", &Tally::rmse)
      .def("interval_coverage", &Tally::interval_coverage)
      .def("interval_power", &Tally::interval_power)
      .def("interval_width", &Tally::interval_width)
      .def("rejection_rates", &Tally::rejection_rates);
  module.def("rejection_rates", &rejection_rates, ReleaseGil());
  module.def("outcome_names", [] {
    constexpr auto kNames = names(Outcome{});
    return std::vector(kNames.begin(), kNames.end());
  });
}

void bind_batch(py::module_& module) {
  py::class_<Batch>(module, "Batch")
      .def_readonly("outcomes", &Batch::outcomes)
      .def_readonly("logliks", &Batch::logliks)
      .def_readonly("parameters", &Batch::parameters)
      .def_readonly("natural_parameters", &Batch::natural_parameters)
      .def_readonly("standard_errors", &Batch::standard_errors);
  module.def(
      "fit_tables",
      [](std::string_view kind, const std::vector<Counts>& sets, const FitOptions& options,
         bool errors, const Execution& execution) {
        return fit_many(model_kind(kind), sets, {options, errors}, execution);
      },
      ReleaseGil());
  module.def(
      "fit_stacked",
      [](std::string_view kind, const IntMatrixView& stacked, Index sets, const FitOptions& options,
         bool errors, const Execution& execution) {
        return fit_many(model_kind(kind), stacked, sets, {options, errors}, execution);
      },
      ReleaseGil());
}

}  // namespace

void bind_study(py::module_& module) {
  bind_experiments(module);
  bind_tally(module);
  bind_batch(module);
}

}  // namespace mixinfer::bindings
