#include "bindings.hpp"

namespace mixinfer::bindings {

void bind_study(py::module_& /*module*/) {}

}  // namespace mixinfer::bindings
