#include "counts/questions/permutation.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/elementary.hpp"

namespace mixinfer {
namespace {

constexpr double kMostTabledFactorials = 1e6;

/// A walk both ways from a mode, with the weights of the two values that it has reached.
struct Steps {
  bool goes_on() const { return above + below > 1e-17; }

  double taken = 0;
  double above = 1;
  double below = 1;
};

/// The good balls among `draws` from an urn, by inversion outward from the mode.
double hypergeometric(double good, double bad, double draws, std::span<const double> log_factorials,
                      Rng& rng) {
  const double least = std::max(0.0, draws - bad);
  const double most = std::min(draws, good);
  if (least == most) return least;
  const double mode = std::floor((draws + 1) * (good + 1) / (good + bad + 2));
  const auto rise = [&](double x) {
    return (good - x) * (draws - x) / ((x + 1) * (bad - draws + x + 1));
  };
  const auto fall = [&](double x) {
    return x * (bad - draws + x) / ((good - x + 1) * (draws - x + 1));
  };
  // At either end of the range the ratio is 0, and the weight then stays there.
  const auto advance = [&](Steps& walk) {
    walk.above *= rise(mode + walk.taken);
    walk.below *= fall(mode - walk.taken);
    ++walk.taken;
    return walk.above + walk.below;
  };
  const auto log_factorial = [&](double n) {
    return log_factorials.empty() ? simd::log_gamma(n + 1) : log_factorials[static_cast<Index>(n)];
  };
  const auto log_choose = [&](double n, double k) {
    return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
  };
  // The weights are relative to the mode's. Summing them is safe where log-gamma would cancel.
  constexpr double kLargestForLogGamma = 1e7;
  double sum = 1;
  if (good + bad <= kLargestForLogGamma) {
    sum = simd::exp(log_choose(good + bad, draws) - log_choose(good, mode) -
                    log_choose(bad, draws - mode));
  } else {
    for (Steps walk; walk.goes_on();) sum += advance(walk);
  }
  double left = rng.uniform() * sum - 1;
  for (Steps walk; left > 0 && walk.goes_on();) {
    left -= advance(walk);
    if (left <= 0) return left + walk.below <= 0 ? mode + walk.taken : mode - walk.taken;
  }
  return mode;
}

}  // namespace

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
  seconds_by_cell_ = 1e-9 * cells * (70 + 4 * std::sqrt(trials_ / cells));
  if (seconds_by_trial_ < seconds_by_cell_ || trials_ > kMostTabledFactorials) return;
  log_factorials_.resize(static_cast<std::size_t>(trials_) + 1);
  for (std::size_t n = 0; n < log_factorials_.size(); ++n) {
    log_factorials_[n] = simd::log_gamma(static_cast<double>(n) + 1);
  }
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
        const double count = hypergeometric(urn[j], later, wanted, log_factorials_, rng);
        urn[j] -= count;
        wanted -= count;
        sum += count * (count - 1) / totals_[j];
      }
    }
  }
  return sum;
}

}  // namespace mixinfer
