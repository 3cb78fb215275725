// The C++ side of jobs_cpp.py. Prints the name, the least time and the result of each job.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <mixinfer/mixinfer.hpp>

namespace mi = mixinfer;

namespace {

/// Repeats as `best_time` in harness.py does.
void report(const char* name, const std::function<double()>& job) {
  double result = 0;
  double least = mi::kInfinity;
  double total = 0;
  for (int run = 0; total < 0.5 && run < 200; ++run) {
    const auto start = std::chrono::steady_clock::now();
    result = job();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    least = std::min(least, seconds.count());
    total += seconds.count();
  }
  std::cout << name << ' ' << least << ' ' << result << '\n';
}

/// Three components over 20 categories.
mi::MultinomialMixture three_components() {
  mi::Matrix probs = mi::Matrix::NullaryExpr(
      3, 20, [](mi::Index row, mi::Index column) { return 3.0 + (column * (row + 1)) % 7; });
  for (auto row : probs.rowwise()) row /= row.sum();
  return {probs, mi::Vector{{0.5, 0.3, 0.2}}};
}

}  // namespace

int main() {
  std::cout.precision(17);
  const mi::Execution alone{.threads = 1};
  const mi::BinomialMixture binomials(mi::Vector{{0.2, 0.5}}, mi::Vector{{0.6, 0.4}});
  const mi::MultinomialMixture multinomials = three_components();

  const auto fit = [&](const mi::IntMatrix& rows, mi::Index components) {
    const mi::Counts counts(rows, mi::Vector(), alone);
    return mi::fit(multinomials.kind(), counts, {.components = components}, alone).loglik;
  };
  const mi::IntMatrix few = binomials.sample(mi::IntVector::Constant(500, 20));
  const mi::IntMatrix many = multinomials.sample(mi::IntVector::Constant(100'000, 100));
  report("small-fit", [&] { return fit(few, 2); });
  report("large-fit", [&] { return fit(many, 3); });
  report("information", [&] { return multinomials.information(100, {}, alone).log_determinant(); });

  const mi::Vector hours = mi::Vector::LinSpaced(50, 0, 4).array().exp();
  report("mean", [&] {
    return mi::infer_mean({.values = hours}, mi::Family::exponential(), {}, alone).interval.high;
  });
  report("study", [&] {
    const mi::CountExperiment experiment({.truth = binomials, .sizes = {{20, 500}}}, alone);
    return mi::study(experiment, {.replications = 10'000}, alone).tally.coverage().value[0];
  });
}
