#include "bindings.hpp"

namespace mixinfer::bindings {

void bind_counts(py::module_& /*module*/) {}

}  // namespace mixinfer::bindings
