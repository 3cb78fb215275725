#include "counts/row_sampler.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "counts/information/outcomes.hpp"
#include "counts/outcome_list.hpp"
#include "mixinfer/counts/multinomial_mixture.hpp"
#include "numeric/binomial.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr Index kCapacity = BinomialBatch::kCapacity;
constexpr Index kCellsPerBlock = 1 << 17;
// With fewer rows, most lanes of a batch would be empty.
constexpr Index kLeastRowsForBatch = 8;
// A binomial draw in a batch costs about as much as this many single trials.
constexpr std::int64_t kTrialsPerBatchedBinomial = 10;
// Listing an outcome costs about what this many draws from the list save.
constexpr double kRowsPerOutcome = 16;
constexpr double kMaxTabledCells = 1 << 17;
constexpr Index kBlocksPerStream = 4;

/// Draws a whole cluster at once, from the list of its outcomes.
class OutcomeSampler {
 public:
  explicit OutcomeSampler(const OutcomeList& list)
      : choose_(list.probabilities), rows_(IntMatrix::Zero(list.table.rows(), list.table.columns)) {
    for (Index i = 0; i < rows_.rows(); ++i) {
      for (const Cell cell : list.table.row(i)) rows_(i, cell.column) = cell.count;
    }
  }

  void operator()(Index count, Rng rng, std::int64_t* counts) const {
    const Index width = rows_.cols();
    for (Index i = 0; i < count; ++i) {
      IntVector::Map(counts + i * width, width) = rows_.row(choose_(rng));
    }
  }

 private:
  AliasTable choose_;
  IntMatrix rows_;
};

bool is_worth_listing(const IntVectorView& trials, Index categories) {
  if (trials.size() == 0 || trials[0] == 0) return false;
  const double outcomes = outcome_count(trials[0], categories);
  return kRowsPerOutcome * outcomes <= static_cast<double>(trials.size()) &&
         outcomes * static_cast<double>(categories) <= kMaxTabledCells &&
         (trials.array() == trials[0]).all();
}

}  // namespace

/// The rows of a block that are drawn by halving their categories.
struct RowSampler::Block {
  explicit Block(Index categories)
      : trials(std::bit_width(static_cast<std::uint64_t>(categories)) + 1, kCapacity) {}

  Index size = 0;
  std::array<const Split*, kCapacity> splits{};
  std::array<std::int64_t*, kCapacity> counts{};
  /// For each depth of the halving, the trials that each row has in the current run.
  Matrix trials;
  BinomialBatch batch;
};

RowSampler::RowSampler(const Model& model)
    : categories_(model.categories()),
      block_rows_(std::clamp(kCellsPerBlock / categories_, 4 * kLeastRowsForBatch, kCapacity)),
      choose_component_(model.weights()),
      draw_cluster_(model.kind().sampler(model)) {
  if (&model.kind() != &MultinomialMixture::kind()) return;
  splits_.resize(model.components() * categories_);
  for (Index l = 0; l < model.components(); ++l) {
    plan_splits(model.probs().row(l), 0, categories_, &splits_[l * categories_]);
  }
}

// Returns the probability of the run.
double RowSampler::plan_splits(const VectorView& probs, Index first, Index last, Split* splits) {
  if (last - first == 1) return probs[first];
  const Index middle = (first + last) / 2;
  const double a = plan_splits(probs, first, middle, splits);
  const double b = plan_splits(probs, middle, last, splits);
  splits[middle] = {a + b > 0 ? std::min(a, b) / (a + b) : 0, a <= b};
  return a + b;
}

void RowSampler::operator()(std::span<const std::int64_t> trials, Rng& rng,
                            std::int64_t* counts) const {
  std::fill_n(counts, trials.size() * categories_, 0);
  const bool can_batch = !splits_.empty() && std::ssize(trials) >= kLeastRowsForBatch;
  const Index width = categories_;
  const bool is_single = std::ssize(splits_) == width;
  std::optional<Block> block;
  Index held = 0;
  for (const std::int64_t size : trials) {
    const Index component = is_single ? 0 : choose_component_(rng);
    if (can_batch && size > kTrialsPerBatchedBinomial * (width - 1)) {
      if (held == 0) block.emplace(width);
      block->splits[held] = &splits_[component * width];
      block->counts[held] = counts;
      block->trials(0, held++) = static_cast<double>(size);
    } else {
      draw_cluster_(component, size, rng, counts);
    }
    counts += width;
  }
  if (!block) return;
  block->size = held;
  split(*block, 0, width, 0, rng);
}

void RowSampler::split(Block& block, Index first, Index last, Index depth, Rng& rng) const {
  const Index size = block.size;
  double* whole = &block.trials(depth, 0);
  if (last - first == 1) {
    for (Index i = 0; i < size; ++i) block.counts[i][first] = static_cast<std::int64_t>(whole[i]);
    return;
  }
  const Index middle = (first + last) / 2;
  double* part = &block.trials(depth + 1, 0);
  for (Index i = 0; i < size; ++i) {
    block.batch.add(whole[i], block.splits[i][middle].lighter, part + i);
  }
  block.batch.draw(rng);
  for (Index i = 0; i < size; ++i) {
    const std::array<double, 2> halves{whole[i] - part[i], part[i]};
    part[i] = halves[block.splits[i][middle].first_is_lighter ? 1 : 0];
    whole[i] -= part[i];
  }
  split(block, first, middle, depth + 1, rng);
  split(block, middle, last, depth, rng);
}

IntMatrix sample_rows(const Model& model, const IntVectorView& trials, std::uint64_t seed,
                      const Execution& execution) {
  const RowSampler by_rows(model);
  std::optional<OutcomeSampler> by_outcomes;
  if (is_worth_listing(trials, model.categories())) {
    by_outcomes.emplace(OutcomeList(model, trials[0], execution));
  }
  IntMatrix counts(trials.size(), model.categories());
  prefer_huge_pages(counts.data(), counts.size());
  const Index block = by_rows.block_rows();
  const Index rows = kBlocksPerStream * block;
  const Loop streams{.tasks = (trials.size() + rows - 1) / rows,
                     .stage = "sampling",
                     .seconds = 3e-9 * static_cast<double>(counts.size())};
  parallel_for(streams, execution, [&](Index stream, const Execution& inner) {
    Rng rng(seed, stream);
    const Index first = stream * rows;
    const Index last = std::min(trials.size(), first + rows);
    if (by_outcomes) return (*by_outcomes)(last - first, rng, &counts(first, 0));
    for (Index i = first; i < last; i += block) {
      inner.checkpoint();
      by_rows({trials.data() + i, trials.data() + std::min(last, i + block)}, rng, &counts(i, 0));
    }
  });
  return counts;
}

}  // namespace mixinfer
