#include "bindings.hpp"

namespace mixinfer::bindings {

void bind_intervals(py::module_& /*module*/) {}

}  // namespace mixinfer::bindings
