#include "counts/questions/permutation.hpp"

#include <algorithm>
#include <span>

#include "numeric/hypergeometric.hpp"

namespace mixinfer {

double matching_pairs(const Table& table) {
  double sum = 0;
  for (Index i = 0; i < table.rows(); ++i) {
    if (table.frequency[i] == 0) continue;
    for (const Cell cell : table.row(i)) {
      const double count = cell.count;
      sum += table.frequency[i] * count * (count - 1) / table.column_totals[cell.column];
    }
  }
  return sum;
}

Permutations::Permutations(const Table& table)
    : sizes_(table.sizes), trials_(table.column_totals.sum()) {
  constexpr double kMostTrialsInMemory = 1e8;
  for (const double total : table.column_totals) {
    if (total > 0) totals_.push_back(total);
  }
  std::ranges::sort(totals_);
  const double cells = table.clusters * static_cast<double>(totals_.size());
  seconds_by_trial_ = trials_ > kMostTrialsInMemory ? kInfinity : 5e-9 * trials_;
  seconds_by_cell_ = 6e-8 * cells;
}

double Permutations::operator()(Rng& rng, const Execution& execution) const {
  return seconds_by_trial_ < seconds_by_cell_ ? deal_trials(rng, execution)
                                              : deal_cells(rng, execution);
}

// Each category in turn takes its places from those that are left, and the largest takes the rest.
double Permutations::deal_trials(Rng& rng, const Execution& execution) const {
  std::vector<std::uint32_t> cluster_of_place;
  cluster_of_place.reserve(static_cast<std::size_t>(trials_));
  std::vector<double> free_places;
  for (const SizeClass size : sizes_) {
    for (Index i = 0; i < static_cast<Index>(size.clusters); ++i) {
      cluster_of_place.insert(cluster_of_place.end(), size.trials, free_places.size());
      free_places.push_back(static_cast<double>(size.trials));
    }
  }
  std::vector<std::uint32_t> held(free_places.size());
  Index left = std::ssize(cluster_of_place);
  double sum = 0;
  for (const double total : std::span(totals_).first(totals_.size() - 1)) {
    const Index before = left;
    std::int64_t pairs = 0;
    while (before - left < static_cast<Index>(total)) {
      if (left % (1 << 20) == 0) execution.checkpoint();
      std::swap(cluster_of_place[rng.below(left)], cluster_of_place[left - 1]);
      pairs += held[cluster_of_place[--left]]++;
    }
    for (Index place = left; place < before; ++place) {
      held[cluster_of_place[place]] = 0;
      --free_places[cluster_of_place[place]];
    }
    sum += 2 * static_cast<double>(pairs) / total;
  }
  double pairs = 0;
  for (const double count : free_places) pairs += count * (count - 1);
  return sum + pairs / totals_.back();
}

double Permutations::deal_cells(Rng& rng, const Execution& execution) const {
  std::vector<double> urn = totals_;
  double in_urn = trials_;
  double sum = 0;
  for (const SizeClass size : sizes_) {
    for (Index i = 0; i < static_cast<Index>(size.clusters); ++i) {
      if (i % 64 == 0) execution.checkpoint();
      auto wanted = static_cast<double>(size.trials);
      double later = in_urn;
      in_urn -= wanted;
      for (std::size_t j = 0; j < urn.size() && wanted > 0; ++j) {
        later -= urn[j];
        const double count = draw_hypergeometric(urn[j], later, wanted, rng);
        urn[j] -= count;
        wanted -= count;
        sum += count * (count - 1) / totals_[j];
      }
    }
  }
  return sum;
}

}  // namespace mixinfer
