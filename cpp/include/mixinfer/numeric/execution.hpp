#pragma once

#include <functional>
#include <string_view>

#include "mixinfer/numeric/errors.hpp"

namespace mixinfer {

/// How far a call has come. `total` is 0 where the end is unknown.
struct Progress {
  std::string_view stage;
  double done = 0;
  double total = 0;
};

/// How a call runs. It never changes the result.
struct Execution {
  /// The most threads to use; 0 means one for each core that the process may use.
  int threads = 0;
  /// Called often, and only on the calling thread. Returning false throws `Cancelled`.
  std::function<bool(const Progress&)> monitor = nullptr;

  /// Calls the monitor, if there is one. Long work does so often.
  void checkpoint(const Progress& progress = {}) const {
    if (monitor && !monitor(progress)) throw Cancelled();
  }
};

}  // namespace mixinfer
