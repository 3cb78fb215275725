#pragma once

#include <vector>

#include "mixinfer/numeric/random.hpp"
#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// Draws an index in constant time, by Walker's method. The weights need not sum to 1.
class AliasTable {
 public:
  explicit AliasTable(const VectorView& weights);

  Index operator()(Rng& rng) const {
    const double position = rng.uniform() * static_cast<double>(slots_.size());
    const auto index = static_cast<Index>(position);
    const Slot slot = slots_[index];
    // Arithmetic in place of a branch that cannot be predicted.
    return index + (slot.alias - index) * static_cast<Index>(position >= slot.threshold);
  }

 private:
  struct Slot {
    /// The slot's index plus the share of it that is its own.
    double threshold;
    Index alias;
  };
  std::vector<Slot> slots_;
};

/// Adds a multinomial draw to `counts`, one binomial at a time. The weights need not sum to 1.
void draw_multinomial(const VectorView& weights, std::int64_t trials, Rng& rng,
                      std::int64_t* counts);

/// For many draws with the same probabilities: trial by trial where that is quicker.
class MultinomialSampler {
 public:
  explicit MultinomialSampler(const VectorView& probs) : probs_(probs), one_trial_(probs) {}

  /// Adds a draw to `counts`.
  void operator()(std::int64_t trials, Rng& rng, std::int64_t* counts) const;

 private:
  Vector probs_;
  AliasTable one_trial_;
};

}  // namespace mixinfer
