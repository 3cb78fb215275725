#include <chrono>
#include <optional>

#include "bindings.hpp"

namespace mixinfer::bindings {
namespace {

using Reporter = std::function<void(std::string_view, double, double)>;

/// A monitor that takes the GIL a few times a second, to notice Ctrl-C and to report progress.
Execution interruptible(int threads, const Reporter& report) {
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{50};
  return {threads, [report, due = Clock::now() + kInterval](const Progress& progress) mutable {
            if (Clock::now() < due) return true;
            const py::gil_scoped_acquire gil;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            report(progress.stage, progress.done, progress.total);
            due = Clock::now() + kInterval;
            return true;
          }};
}

}  // namespace

void bind_numeric(py::module_& module) {
  const py::handle invalid =
      py::register_exception<InvalidInput>(module, "InvalidInput", PyExc_ValueError);
  py::register_exception<LimitExceeded>(module, "LimitExceeded", invalid);
  py::register_exception<NotIdentified>(module, "NotIdentified", invalid);
  py::register_exception<NotConverged>(module, "NotConverged", PyExc_RuntimeError);
  py::class_<Execution>(module, "Execution").def(py::init(&interruptible));
}

}  // namespace mixinfer::bindings
