#include "bindings.hpp"

namespace mixinfer::bindings {

void bind_questions(py::module_& /*module*/) {}

}  // namespace mixinfer::bindings
