#include "numeric/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <vector>

#include "numeric/platform.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

using Body = std::function<void(Index, const Execution&)>;

constexpr double kSecondsWorthAThread = 150e-6;
constexpr std::chrono::milliseconds kPollInterval{20};

int threads_for(const Loop& loop, const Execution& execution) {
  require(execution.threads >= 0, "threads must not be negative; got ", execution.threads);
  const double useful =
      std::min(static_cast<double>(loop.tasks), loop.seconds / kSecondsWorthAThread);
  if (useful < 2) return 1;
  const int allowed = execution.threads > 0 ? execution.threads : available_cores();
  return static_cast<int>(std::min<double>(allowed, useful));
}

Progress progress_of(const Loop& loop, Index finished) {
  return {loop.stage, static_cast<double>(finished), static_cast<double>(loop.tasks)};
}

void run_serially(const Loop& loop, const Execution& execution, const Body& body) {
  Index task = 0;
  Execution inner{.threads = execution.threads};
  const auto report = [&](const Progress& nested) {
    return execution.monitor(loop.tasks == 1 ? nested : progress_of(loop, task));
  };
  if (execution.monitor) inner.monitor = std::cref(report);
  for (; task < loop.tasks; ++task) {
    inner.checkpoint();
    body(task, inner);
  }
}

void run_on_threads(const Loop& loop, int threads, const Execution& execution, const Body& body) {
  std::atomic<Index> next = 0;
  std::atomic<Index> finished = 0;
  std::atomic<bool> stopped = false;
  std::exception_ptr failure;

  const auto guarded = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (!stopped.exchange(true)) failure = std::current_exception();
    }
  };
  const auto work = [&](const Execution& inner) {
    for (Index task = next++; task < loop.tasks; task = next++) {
      inner.checkpoint();
      body(task, inner);
      ++finished;
    }
  };
  const Execution on_worker{1, [&](const Progress&) { return !stopped; }};
  const Execution on_caller{1, [&](const Progress&) {
                              execution.checkpoint(progress_of(loop, finished));
                              return !stopped;
                            }};

  std::vector<std::future<void>> workers;
  guarded([&] {
    for (int thread = 1; thread < threads; ++thread) {
      workers.push_back(std::async(std::launch::async, [&] { guarded([&] { work(on_worker); }); }));
    }
    work(on_caller);
    for (const auto& worker : workers) {
      while (worker.wait_for(kPollInterval) != std::future_status::ready) on_caller.checkpoint();
    }
  });
  for (auto& worker : workers) worker.get();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void parallel_for(const Loop& loop, const Execution& execution, const Body& body) {
  const int threads = threads_for(loop, execution);
  if (threads == 1) {
    run_serially(loop, execution, body);
  } else {
    run_on_threads(loop, threads, execution, body);
  }
}

}  // namespace mixinfer
