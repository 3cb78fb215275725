// The inner loops of enumeration. Outcomes lie along the vector lanes, so that even a model of five
// parameters fills them.
#pragma once

#include <vector>

#include "counts/information/likely_outcomes.hpp"
#include "mixinfer/counts/model.hpp"

namespace mixinfer {

/// The outcomes that are taken together.
inline constexpr Index kOutcomeBlock = 256;

/// Whether a category can occur. At least two count as used, so that outcomes form lines.
bool is_used(const Model& model, Index category);
Index used_categories(const Model& model);

/// What an outcome's probability and score are made of. Scores take the largest entry of each block
/// as their baseline, so there is one for each other entry.
struct OutcomeTerms {
  /// The score is own * x[row] - base * x[base_row], times the membership of `component`. For a
  /// weight, the rows are those of memberships, and `component` is -1.
  struct Score {
    Index parameter;
    Index component;
    Index row;
    Index base_row;
    double own;
    double base;
  };

  explicit OutcomeTerms(const Model& model);

  Index size() const { return std::ssize(scores); }

  Index components;
  Index categories;
  /// A row for each component and one for what they share; a column for each category and the
  /// weight.
  Matrix logs;
  std::vector<Score> scores;

 private:
  template <class Values, class Next>
  void add_scores(const Values& values, Index component, Index first_row, Next next_parameter);
};

/// The lower triangle of the sum over the outcomes, of which there are at most `most`; with a
/// `basis`, of the scores along its rows.
Matrix sum_outcomes(const OutcomeTerms& terms, LikelyOutcomes outcomes, Index most,
                    const Matrix& basis, const Execution& execution);

}  // namespace mixinfer
