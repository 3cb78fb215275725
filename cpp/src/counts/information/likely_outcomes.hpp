// The part of the sample space that enumeration has to visit.
#pragma once

#include <utility>

#include "counts/information/outcomes.hpp"

namespace mixinfer {

/// Says which outcomes are so unlikely under every component that all together they could not show
/// in an eigenvalue of 1e-18. In large clusters that is nearly all of them.
class Tails {
 public:
  /// `probs` has a row for each component, and no zeros.
  Tails(const MatrixView& probs, double least_weight, const ClusterSizes& sizes);

  /// How many outcomes of the cursor's line to skip, and how many after those to visit.
  std::pair<Index, Index> split_line(const OutcomeCursor& cursor) const;

  /// About how many outcomes of this size are visited, with a few more for the search of each line.
  double work(std::int64_t trials) const;

 private:
  Matrix probs_;
  /// For each component: the log-probability of each category, with the last two merged, and then
  /// the share of the first of those two.
  Matrix lines_;
  /// Each line may leave out twice exp(-depth).
  double depth_;
};

/// The outcomes of ranks [first, last), less those in the tails if any are given.
class LikelyOutcomes {
 public:
  LikelyOutcomes(const ClusterSizes& sizes, Index categories, const Tails* tails, Index first,
                 Index last)
      : cursor_(sizes, categories, static_cast<double>(first)),
        tails_(tails),
        left_(last - first) {}

  const OutcomeCursor& cursor() const { return cursor_; }

  /// Moves to a likely outcome, and returns how many such lie in its line from there; 0 at the end.
  Index run() {
    while (run_ == 0 && left_ > 0) {
      if (tails_ == nullptr) return run_ = std::min<Index>(cursor_.line_length(), left_);
      const auto [skipped, visited] = tails_->split_line(cursor_);
      if (skipped > 0) skip(std::min(skipped, left_));
      run_ = std::min(visited, left_);
    }
    return run_;
  }

  /// By at most `run()`.
  void advance(Index steps) {
    run_ -= steps;
    skip(steps);
  }

 private:
  void skip(Index steps) {
    left_ -= steps;
    cursor_.advance(steps, left_ > 0);
  }

  OutcomeCursor cursor_;
  const Tails* tails_;
  Index left_;
  Index run_ = 0;
};

}  // namespace mixinfer
