#include <map>

#include "bindings.hpp"
#include "mixinfer/counts/model.hpp"

namespace mixinfer::bindings {
namespace {

void bind_invalid_cell(py::module_& module) {
  static const py::handle type =
      py::exception<InvalidCell>(module, "InvalidCell", module.attr("InvalidInput"));
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature
  py::register_local_exception_translator([](std::exception_ptr failure) {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const InvalidCell& cell) {
      py::set_error(type, py::make_tuple(cell.row, cell.column, cell.problem));
    }
  });
}

void bind_table(py::module_& module) {
  py::class_<Counts>(module, "Counts")
      .def_static(
          "from_integers",
          [](const IntMatrixView& values, const VectorView& frequencies,
             const Execution& execution) { return Counts(values, frequencies, execution); },
          ReleaseGil())
      .def_static("from_int32", &Counts::from_int32, ReleaseGil())
      .def_static("from_reals", &Counts::from_reals, ReleaseGil())
      .def_static(
          "from_sparse",
          [](Index columns, IntVector starts, IntVector indices, Vector values,
             const VectorView& frequencies, const Execution& execution) {
            return Counts::from_sparse(
                {columns, std::move(starts), std::move(indices), std::move(values)}, frequencies,
                execution);
          },
          ReleaseGil())
      .def_static("from_successes", &Counts::from_successes, ReleaseGil())
      .def("rows", &Counts::rows)
      .def("categories", &Counts::categories)
      .def("clusters", &Counts::clusters)
      .def("frequencies", &Counts::frequencies)
      .def("row_totals", &Counts::row_totals)
      .def("column_totals", &Counts::column_totals)
      .def("size_range",
           [](const Counts& counts) {
             const ClusterSizes& sizes = counts.sizes();
             return sizes.empty() ? std::pair<std::int64_t, std::int64_t>()
                                  : std::pair(sizes.front().trials, sizes.back().trials);
           })
      .def("to_dense", &Counts::to_dense, ReleaseGil())
      .def("to_sparse",
           [](const Counts& counts) {
             SparseCounts sparse = counts.to_sparse();
             return std::tuple(std::move(sparse.values), std::move(sparse.column_indices),
                               std::move(sparse.row_starts));
           })
      .def("with_frequencies", &Counts::with_frequencies, ReleaseGil());
}

template <class Rows>
void bind_functions_of_rows(py::class_<Model>& model) {
  const auto pick = py::overload_cast<const Rows&, const Execution&>;
  model.def("logpmf", pick(&Model::logpmf, py::const_), ReleaseGil())
      .def("score", pick(&Model::score, py::const_), ReleaseGil())
      .def("memberships", pick(&Model::memberships, py::const_), ReleaseGil());
}

void bind_model(py::module_& module) {
  py::class_<Model> bound(module, "Model");
  bind_functions_of_rows<Counts>(bound);
  bind_functions_of_rows<IntMatrixView>(bound);
  bound
      .def(py::init([](std::string_view kind, Index components, Index categories, Vector values) {
        return Model(model_kind(kind), components, categories, std::move(values));
      }))
      .def_static(
          "from_fields",
          [](std::string_view kind, const std::vector<Matrix>& fields, const VectorView& weights) {
            return model_from_fields(model_kind(kind), fields, weights);
          })
      .def("name", &Model::name)
      .def("components", &Model::components)
      .def("categories", &Model::categories)
      .def("parameters", &Model::parameters)
      .def("natural_parameters", &Model::natural_parameters)
      .def("fields",
           [](const Model& model, const VectorView& values) {
             std::map<std::string_view, Matrix> fields;
             for (Index f = 0; f <= model.layout().fields(); ++f) {
               fields[model.layout().block(f, 0).field.name] = model.layout().field(f, values);
             }
             return fields;
           })
      .def("theta", &Model::theta)
      .def("with_theta",
           [](const Model& model, const VectorView& theta) {
             return model.with_parameters(model.layout().parameters(theta));
           })
      .def("loglik", &Model::loglik, ReleaseGil())
      .def("mean", &Model::mean)
      .def("covariance", &Model::covariance, ReleaseGil())
      .def("sample", &Model::sample, ReleaseGil());
}

}  // namespace

void bind_counts(py::module_& module) {
  bind_invalid_cell(module);
  bind_table(module);
  bind_model(module);
}

}  // namespace mixinfer::bindings
