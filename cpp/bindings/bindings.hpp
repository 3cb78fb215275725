// What every file of bindings shares. These files convert; they compute nothing.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/functional.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <utility>

#include "mixinfer/numeric/execution.hpp"
#include "mixinfer/numeric/names.hpp"
#include "mixinfer/numeric/types.hpp"

namespace py = pybind11;

namespace pybind11::detail {

/// A named enum is a string in Python.
template <mixinfer::NamedEnum Enum>
struct type_caster_enum_type_enabled<Enum> : std::false_type {};

template <mixinfer::NamedEnum Enum>
struct type_caster<Enum> {
  PYBIND11_TYPE_CASTER(Enum, const_name("str"));

  bool load(handle source, bool /*convert*/) {
    value = mixinfer::from_name<Enum>(std::string(str(source)));
    return true;
  }
  static handle cast(Enum source, return_value_policy /*policy*/, handle /*parent*/) {
    return pybind11::cast(mixinfer::name_of(source)).release();
  }
};

/// An interval is a pair in Python.
template <>
struct type_caster<mixinfer::Interval> {
  PYBIND11_TYPE_CASTER(mixinfer::Interval, const_name("tuple[float, float]"));

  bool load(handle source, bool convert) {
    make_caster<std::pair<double, double>> pair;
    if (!pair.load(source, convert)) return false;
    std::tie(value.low, value.high) = static_cast<std::pair<double, double>>(pair);
    return true;
  }
  static handle cast(mixinfer::Interval source, return_value_policy /*policy*/, handle /*parent*/) {
    return make_tuple(source.low, source.high).release();
  }
};

}  // namespace pybind11::detail

namespace mixinfer::bindings {

using ReleaseGil = py::call_guard<py::gil_scoped_release>;

/// Binds a struct of options; Python sets its fields by keyword, and None keeps a default.
template <class Options>
py::class_<Options> bind_options(py::module_& module, const char* name) {
  return py::class_<Options>(module, name).def(py::init([](const py::kwargs& fields) {
    Options options;
    const py::object view = py::cast(&options, py::return_value_policy::reference);
    for (const auto& [field, value] : fields) {
      if (value.is_none()) continue;
      try {
        py::setattr(view, field, value);
      } catch (const py::error_already_set& error) {
        const std::string named = std::string(py::str(field)) + ": ";
        if (error.matches(PyExc_ValueError)) {
          throw InvalidInput(named + std::string(py::str(error.value())));
        }
        if (!error.matches(PyExc_TypeError)) throw;
        throw InvalidInput(named + std::string(py::repr(value)) + " is not a valid value");
      }
    }
    return options;
  }));
}

void bind_numeric(py::module_& module);
void bind_counts(py::module_& module);
void bind_information(py::module_& module);
void bind_fit(py::module_& module);
void bind_questions(py::module_& module);
void bind_intervals(py::module_& module);
void bind_means(py::module_& module);
void bind_study(py::module_& module);

}  // namespace mixinfer::bindings
