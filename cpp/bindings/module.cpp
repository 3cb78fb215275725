#include "bindings.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace mixinfer::bindings;
  bind_numeric(module);
  bind_counts(module);
  bind_information(module);
  bind_fit(module);
  bind_questions(module);
  bind_intervals(module);
  bind_means(module);
  bind_study(module);
}
