#include "bindings.hpp"

namespace mixinfer::bindings {

void bind_means(py::module_& /*module*/) {}

}  // namespace mixinfer::bindings
