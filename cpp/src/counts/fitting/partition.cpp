#include "counts/fitting/partition.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/elementary.hpp"

namespace mixinfer {
namespace {

constexpr int kWarmSweeps = 6;
constexpr int kMaxSweeps = 20;
// In log-likelihood, over the next best component.
constexpr double kFirmHold = 50;

MIXINFER_INLINE double x_log_x(double x) { return x * simd::log(x + 1e-300); }

/// The rows' totals within each component. The log-likelihood of a partition is the sum of x log x
/// over the lines of categories and of clusters, less that over the line of trials.
class Partition {
 public:
  Partition(const Table& table, Index components)
      : table_(table),
        components_(components),
        sums_(Matrix::Zero(table.columns + 2, padded(components))),
        terms_(sums_),
        gains_(padded(components)) {}

  /// Adds a row to a component, or with `sign` -1 takes it out.
  void add(Index row, Index component, double sign) {
    for_lines(row, [&](Index line, double amount, double /*weight*/) {
      double& sum = sums_(line, component);
      sum = std::max(0.0, sum + sign * amount);
      terms_(line, component) = x_log_x(sum);
    });
  }

  /// What the log-likelihood gains from having the row in each component rather than in none.
  auto gains(Index row, Index owner) {
    const Index width = gains_.size();
    const auto own = static_cast<double>(owner);
    gains_.setZero();
    vectorized([&, gains = gains_.data()] {
      for_lines(row, [&](Index line, double amount, double weight) {
        const double* sums = &sums_(line, 0);
        const double* terms = &terms_(line, 0);
        for (int first = 0; first < width; first += kMaxLanes) {
          MIXINFER_SIMD
          for (int l = first; l < first + int{kMaxLanes}; ++l) {
            const double sign = l == own ? -1 : 1;
            const double changed = sums[l] + sign * amount;
            gains[l] += weight * sign * (x_log_x(changed > 0 ? changed : 0) - terms[l]);
          }
        }
      });
    });
    return gains_.head(components_);
  }

  void write(const Layout& layout, Vector& parameters) const {
    for (Index l = 0; l < components_; ++l) {
      auto probs = layout.probs(l).of(parameters);
      // A trace of the old values serves an empty component, and lets soft memberships grow.
      probs = 1e-3 * probs / probs.sum() + sums_.col(l).head(table_.columns);
      layout.weights().of(parameters)[l] = 1e-3 + sums_(table_.columns, l);
    }
  }

 private:
  template <class Visit>
  MIXINFER_INLINE void for_lines(Index row, const Visit& visit) const {
    const double frequency = table_.frequency[row];
    for (const Cell cell : table_.row(row)) visit(cell.column, frequency * cell.count, 1);
    visit(table_.columns, frequency, 1);
    visit(table_.columns + 1, frequency * table_.total[row], -1);
  }

  const Table& table_;
  Index components_;
  Matrix sums_;
  Matrix terms_;
  Vector gains_;
};

}  // namespace

void repartition(const Surface& surface, double temperature, Rng& rng, Vector& parameters) {
  const Table& table = surface.likelihood.table();
  for (const Block& block : surface.layout.blocks()) {
    block.of(parameters) /= block.of(parameters).sum();
  }
  const Matrix joint =
      surface.likelihood.log_joint(surface.layout, floored(parameters), surface.execution);
  Partition partition(table, surface.layout.components());
  std::vector<Index> owners(table.rows());
  for (Index i = 0; i < table.rows(); ++i) {
    joint.row(i).maxCoeff(&owners[i]);
    partition.add(i, owners[i], 1);
  }
  // A row held firmly rests until the others have settled.
  std::vector<bool> resting(table.rows());
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    const double heat = temperature * std::max(0, kWarmSweeps - sweep) / kWarmSweeps;
    bool moved = false;
    bool skipped = false;
    for (Index i = 0; i < table.rows(); ++i) {
      if (i % 256 == 0) surface.execution.checkpoint();
      skipped = skipped || resting[i];
      if (resting[i]) continue;
      auto gains = partition.gains(i, owners[i]);
      resting[i] = (gains.array() > gains[owners[i]] - kFirmHold).count() == 1;
      // Gumbel noise makes the largest entry a draw from the tempered probabilities.
      for (double& gain : gains) gain -= heat > 0 ? heat * std::log(rng.exponential()) : 0;
      Index best = 0;
      if (gains.maxCoeff(&best) <= gains[owners[i]] + 1e-6) continue;
      partition.add(i, owners[i], -1);
      partition.add(i, owners[i] = best, 1);
      moved = true;
    }
    if (!moved && !skipped) break;
    if (!moved) resting.assign(resting.size(), false);
  }
  partition.write(surface.layout, parameters);
}

double repartition_seconds(const Surface& surface) {
  return 5e-9 * static_cast<double>(surface.likelihood.table().cells.size()) *
         static_cast<double>(padded(surface.layout.components()));
}

}  // namespace mixinfer
