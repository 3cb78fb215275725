#include "counts/sampling.hpp"

namespace mixinfer {
namespace {

// A binomial draw costs about as much as this many single trials.
constexpr std::int64_t kTrialsPerBinomial = 20;

}  // namespace

AliasTable::AliasTable(const VectorView& weights) : slots_(weights.size()) {
  Vector share = weights * (static_cast<double>(weights.size()) / weights.sum());
  Index largest = 0;
  weights.maxCoeff(&largest);
  std::vector<Index> under;
  std::vector<Index> over;
  for (Index j = 0; j < share.size(); ++j) {
    // Whatever rounding leaves unpaired keeps its slot, unless it can never be drawn.
    slots_[j] = {static_cast<double>(j), weights[j] > 0 ? j : largest};
    (share[j] < 1 ? under : over).push_back(j);
  }
  while (!under.empty() && !over.empty()) {
    const Index small = under.back();
    const Index large = over.back();
    under.pop_back();
    slots_[small] = {static_cast<double>(small) + share[small], large};
    share[large] -= 1 - share[small];
    if (share[large] < 1) {
      over.pop_back();
      under.push_back(large);
    }
  }
}

// Halving the categories keeps every conditional probability a ratio of two sums, where
// subtracting from a running total would lose the small ones.
void draw_multinomial(const VectorView& weights, std::int64_t trials, Rng& rng,
                      std::int64_t* counts) {
  if (trials == 0) return;
  if (weights.size() == 1) {
    *counts += trials;
    return;
  }
  const Index half = weights.size() / 2;
  const auto first = weights.head(half);
  const auto second = weights.tail(weights.size() - half);
  const double a = first.sum();
  const double b = second.sum();
  const std::int64_t in_first =
      a <= b ? rng.binomial(trials, a / (a + b)) : trials - rng.binomial(trials, b / (a + b));
  draw_multinomial(first, in_first, rng, counts);
  draw_multinomial(second, trials - in_first, rng, counts + half);
}

void MultinomialSampler::operator()(std::int64_t trials, Rng& rng, std::int64_t* counts) const {
  if (trials > kTrialsPerBinomial * (probs_.size() - 1)) {
    draw_multinomial(probs_, trials, rng, counts);
    return;
  }
  // A local copy stays in registers; `counts` might otherwise alias its state.
  Rng local = rng;
  for (std::int64_t trial = 0; trial < trials; ++trial) ++counts[one_trial_(local)];
  rng = local;
}

}  // namespace mixinfer
