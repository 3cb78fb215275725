#pragma once

#include <functional>
#include <string_view>

#include "mixinfer/numeric/execution.hpp"
#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

struct Loop {
  Index tasks = 0;
  /// What the monitor is told; a loop with no stage only checks for cancellation.
  std::string_view stage = {};
  /// A rough time for the whole loop on one thread. Threads start only where they repay it.
  double seconds = kInfinity;
};

/// Calls `body(task, inner)` for each task, in no fixed order. Nested work takes `inner`, which
/// keeps the loop's progress and cancellation. The first exception stops the rest and is rethrown.
///
/// Threads live for one call, so a forked child has none to miss. For results that do not depend
/// on their number, cut the work by its size alone and combine the pieces in order.
void parallel_for(const Loop& loop, const Execution& execution,
                  const std::function<void(Index, const Execution&)>& body);

}  // namespace mixinfer
