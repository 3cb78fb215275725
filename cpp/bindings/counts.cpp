#include <pybind11/numpy.h>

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

template <class Value>
using Array = py::array_t<Value, py::array::c_style>;

template <class Value>
std::span<const Value> span_of(const Array<Value>& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

/// Arrays are taken only as they are, and the view keeps them alive.
template <class Value, class... Place>
void bind_views_of(py::class_<CountsView>& view) {
  view.def(py::init([](const Array<Value>& cells) {
             using Dense = Eigen::Matrix<Value, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
             return CountsView(Dense::Map(cells.data(), cells.shape(0), cells.shape(1)));
           }),
           py::arg("cells").noconvert(), py::keep_alive<1, 2>());
  (view.def(py::init([](Index columns, const Array<Place>& starts, const Array<Place>& indices,
                        const Array<Value>& values) {
              return CountsView(columns, span_of(starts), span_of(indices), span_of(values));
            }),
            py::arg("columns"), py::arg("starts").noconvert(), py::arg("indices").noconvert(),
            py::arg("values").noconvert(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>(),
            py::keep_alive<1, 5>()),
   ...);
}

void bind_table(py::module_& module) {
  py::class_<Counts> table(module, "Counts");
  py::class_<CountsView> view(module, "CountsView");
  bind_views_of<std::int64_t, std::int32_t, std::int64_t>(view);
  bind_views_of<std::int32_t, std::int32_t, std::int64_t>(view);
  bind_views_of<double, std::int32_t, std::int64_t>(view);
  view.def(py::init<const Counts&>(), py::keep_alive<1, 2>());
  table.def(py::init<const CountsView&, const VectorView&, const Execution&>(), ReleaseGil())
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

void bind_model(py::module_& module) {
  py::class_<Model>(module, "Model")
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
      .def("logpmf", &Model::logpmf, ReleaseGil())
      .def("score", &Model::score, ReleaseGil())
      .def("memberships", &Model::memberships, ReleaseGil())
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
