#include "counts/questions/folds.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/require.hpp"

namespace mixinfer {
namespace {

bool is_used(const Table& table, Index row) {
  return table.frequency[row] > 0 && table.total[row] > 0;
}

}  // namespace

double Folds::cards(const Table& table) {
  double rows = 0;
  for (Index i = 0; i < table.rows(); ++i) rows += is_used(table, i) ? 1 : 0;
  return std::max(table.clusters, rows);
}

Folds::Folds(const Table& table, Index folds, Rng rng, Index first)
    : table_(table),
      folds_(static_cast<double>(folds)),
      clusters_per_card_(table.clusters / cards(table)),
      starts_(table.rows()) {
  std::vector<Index> order;
  for (Index i = 0; i < table.rows(); ++i) {
    if (!is_used(table, i)) continue;
    order.push_back(i);
    std::swap(order.back(), order[rng.below(std::ssize(order))]);
  }
  auto dealt = static_cast<double>(first);
  for (const Index i : order) {
    starts_[i] = std::fmod(dealt, folds_);
    dealt = starts_[i] + table.frequency[i] / clusters_per_card_;
  }
}

SparseRows Folds::part(Index fold, bool inside) const {
  constexpr double kRounding = 1e-9;
  const auto cards_before = [&](double place) {
    const double rounds = std::floor(place / folds_);
    return rounds + std::clamp(place - rounds * folds_ - static_cast<double>(fold), 0.0, 1.0);
  };
  SparseRows rows{.columns = table_.columns};
  if (!inside) rows.reserve(table_.rows(), table_.cells.size());
  for (Index i = 0; i < table_.rows(); ++i) {
    if (!is_used(table_, i)) continue;
    const double frequency = table_.frequency[i];
    const double end = starts_[i] + frequency / clusters_per_card_;
    const double held = clusters_per_card_ * (cards_before(end) - cards_before(starts_[i]));
    const double kept = inside ? held : frequency - held;
    if (kept > kRounding * frequency) rows.add_row(table_.row(i), kept);
  }
  return rows;
}

void require_folds(Index folds) {
  constexpr Index kMaxFolds = 100'000;
  require(folds >= 2 && folds <= kMaxFolds, "folds must lie between 2 and ", kMaxFolds, "; got ",
          folds);
}

}  // namespace mixinfer
