// The sample space of a multinomial, as a stream.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "mixinfer/counts/counts.hpp"
#include "numeric/log_factorials.hpp"

namespace mixinfer {

/// The number of ways to share `trials` among `categories`.
inline double outcome_count(std::int64_t trials, Index categories) {
  double count = 1;
  for (Index j = 1; j < categories && j <= trials; ++j) {
    count = count * static_cast<double>(trials + categories - j) / static_cast<double>(j);
  }
  return count;
}

inline double outcome_count(const ClusterSizes& sizes, Index categories) {
  double count = 0;
  for (const SizeClass& size : sizes) count += outcome_count(size.trials, categories);
  return count;
}

/// A place in the outcomes of every cluster size, taken in dictionary order. They come in lines,
/// along which the last category but one gains what the last loses.
class OutcomeCursor {
 public:
  /// At the outcome with this many before it. There must be two categories or more.
  OutcomeCursor(const ClusterSizes& sizes, Index categories, double rank)
      : size_(sizes.data()), counts_(categories) {
    for (; rank >= outcome_count(size_->trials, categories); ++size_) {
      rank -= outcome_count(size_->trials, categories);
    }
    std::int64_t rest = size_->trials;
    for (Index j = 0; j < categories - 2; ++j) {
      for (; rank >= outcome_count(rest, categories - j - 1); --rest, ++counts_[j]) {
        rank -= outcome_count(rest, categories - j - 1);
      }
    }
    counts_[categories - 2] = static_cast<std::int64_t>(rank);
    counts_.back() = rest - counts_[categories - 2];
  }

  const SizeClass& size() const { return *size_; }
  const std::int64_t* counts() const { return counts_.data(); }
  /// The outcomes from this one to the end of its line.
  std::int64_t line_length() const { return counts_.back() + 1; }

  /// Moves on by at most `line_length()`. `more` says whether any outcome is still to come.
  void advance(std::int64_t steps, bool more) {
    Index j = std::ssize(counts_) - 2;
    if (steps < line_length()) {
      counts_[j] += steps;
      counts_.back() -= steps;
      return;
    }
    counts_[j] += std::exchange(counts_.back(), 0);
    while (j > 0 && counts_[j] == 0) --j;
    const std::int64_t carried = std::exchange(counts_[j], 0);
    if (j > 0) {
      ++counts_[j - 1];
      counts_.back() = carried - 1;
    } else if (more) {
      counts_.back() = (++size_)->trials;
    }
  }

 private:
  const SizeClass* size_;
  std::vector<std::int64_t> counts_;
};

}  // namespace mixinfer
