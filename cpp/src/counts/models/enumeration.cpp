#include <algorithm>
#include <utility>

#include "counts/information/outcomes.hpp"
#include "counts/models/overdispersion.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kOutcomesPerBatch = 4096;
/// Outcomes times the work for each: about a minute.
constexpr double kMostWork = 1e11;

/// Steps through the ways to put `trials` into the given categories.
class Outcomes {
 public:
  Outcomes(const std::vector<std::uint32_t>& categories, std::int64_t trials)
      : categories_(categories), counts_(categories.size()) {
    counts_[0] = static_cast<std::uint32_t>(trials);
  }

  bool done() const { return done_; }

  SparseRows next_batch(Index columns, double frequency) {
    SparseRows rows{.columns = columns};
    while (!done_ && rows.rows() < kOutcomesPerBatch) {
      for (std::size_t j = 0; j < counts_.size(); ++j) {
        if (counts_[j] > 0) rows.cells.push_back({categories_[j], counts_[j]});
      }
      rows.end_row(frequency);
      advance();
    }
    return rows;
  }

 private:
  void advance() {
    const auto first = std::ranges::find_if(counts_, [](std::uint32_t x) { return x > 0; });
    done_ = first + 1 == counts_.end();
    if (done_) return;
    ++first[1];
    const std::uint32_t moved = std::exchange(*first, 0);
    counts_[0] = moved - 1;
  }

  const std::vector<std::uint32_t>& categories_;
  std::vector<std::uint32_t> counts_;
  bool done_ = false;
};

void require_in_reach(const Model& model, Index categories, const ClusterSizes& sizes) {
  const double outcomes = outcome_count(sizes, categories);
  const auto size = static_cast<double>(model.layout().size());
  require<LimitExceeded>(
      outcomes * (500 + size * (10 + size / 50)) <= kMostWork && size <= kMaxDenseParameters,
      "there are too many outcomes to enumerate (", outcomes, "); use ",
      model.components() == 1 ? "the method 'exact'" : "the observed information");
}

/// Each outcome's score in root coordinates, times the root of its expected number.
Matrix weighted_scores(const Model& model, const Table& outcomes, const Execution& execution) {
  const Layout& layout = model.layout();
  const Vector at = floored(model.parameters());
  const Vector roots = at.cwiseSqrt();
  const auto likelihood = model.kind().likelihood(outcomes);
  Matrix memberships = likelihood->log_joint(layout, at, execution);
  const Vector logs = normalize_log_joint(memberships);
  const ComponentScore score_of = likelihood->component_score(layout, at);

  Matrix scores = Matrix::Zero(outcomes.rows(), layout.size());
  SparseVector part;
  for (Index i = 0; i < outcomes.rows(); ++i) {
    auto score = scores.row(i);
    for (Index l = 0; l < layout.components(); ++l) {
      score_of(i, l, part);
      for (const Entry entry : part) score[entry.index] += memberships(i, l) * entry.value;
    }
    for (const Block& block : layout.blocks()) {
      block.of(score).array() -= block.of(score).dot(block.of(at));
    }
    const double root_number =
        std::sqrt(outcomes.frequency[i]) * std::exp((logs[i] + outcomes.log_coefficient[i]) / 2);
    score.array() *= 2 * root_number * roots.transpose().array();
  }
  return scores;
}

}  // namespace

Information information_by_enumeration(const Model& model, const ClusterSizes& sizes,
                                       const Execution& execution) {
  std::vector<std::uint32_t> possible;
  for (std::uint32_t j = 0; j < model.categories(); ++j) {
    if (model.probs().col(j).sum() > 0) possible.push_back(j);
  }
  require_in_reach(model, std::ssize(possible), sizes);

  const Index size = model.layout().size();
  Matrix sum = Matrix::Zero(size, size);
  for (const SizeClass& cluster : sizes) {
    for (Outcomes outcomes(possible, cluster.trials); !outcomes.done();) {
      execution.checkpoint({.stage = "enumerating"});
      const Table batch(outcomes.next_batch(model.categories(), cluster.clusters));
      const Matrix scores = weighted_scores(model, batch, execution);
      add_lower_cross_product(scores, scores, sum);
    }
  }
  mirror_lower(sum);

  // One scale serves a block. It is positive even for an entry that is 0, which holds that fixed.
  Vector diagonal(size);
  for (const Block& block : model.layout().blocks()) {
    block.of(diagonal).setConstant(block.of(sum.diagonal()).mean());
  }
  sum.diagonal() -= diagonal;
  // Each probability is the exponential of a difference of terms as large as m log m.
  const auto largest = static_cast<double>(sizes.back().trials);
  return {model,
          {std::move(diagonal), std::move(sum)},
          InformationMethod::enumerate,
          kEpsilon * (64 + 4 * largest * std::log(largest))};
}

}  // namespace mixinfer
