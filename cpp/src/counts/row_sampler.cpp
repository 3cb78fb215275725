#include "counts/row_sampler.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <optional>

#include "counts/information/outcomes.hpp"
#include "counts/models/overdispersion.hpp"
#include "counts/outcome_list.hpp"
#include "mixinfer/counts/dirichlet_multinomial.hpp"
#include "mixinfer/counts/multinomial_mixture.hpp"
#include "numeric/binomial.hpp"
#include "numeric/exponentiate.hpp"
#include "numeric/gamma.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr Index kCapacity = BinomialBatch::kCapacity;
constexpr Index kCellsPerBlock = 1 << 17;
// With fewer rows, most lanes of a batch would be empty.
constexpr Index kLeastRowsForBatch = 8;
// A binomial draw in a batch costs about as much as this many single trials.
constexpr std::int64_t kTrialsPerBatchedBinomial = 10;
// With a gamma variate, it costs this many trials from Pólya's urn.
constexpr std::int64_t kTrialsPerBatchedGamma = 4;
constexpr double kLeastPositive = std::numeric_limits<double>::denorm_min();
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

  /// Each row's weight in a run of categories.
  auto weights_of(Index first, Index last) {
    return last - first == 1 ? weights.row(first) : run_weights.row((first + last) / 2);
  }
  void add_up_runs(Index first, Index last) {
    if (last - first == 1) return;
    const Index middle = (first + last) / 2;
    add_up_runs(first, middle);
    add_up_runs(middle, last);
    weights_of(first, last) = weights_of(first, middle) + weights_of(middle, last);
  }

  Index size = 0;
  std::array<Index, kCapacity> components{};
  std::array<std::int64_t*, kCapacity> counts{};
  /// For each depth of the halving, the trials that each row has in the current run.
  Matrix trials;
  /// Where rows have probabilities of their own: by category, and by the middle of a longer run.
  Matrix weights, run_weights;
  BinomialBatch batch;
};

inline RowSampler::Split::Split(double first, double second)
    : lighter(std::min(first, second) / std::max(first + second, kLeastPositive)),
      first_is_lighter(first <= second) {}

RowSampler::RowSampler(const Model& model)
    : categories_(model.categories()),
      block_rows_(std::clamp(kCellsPerBlock / categories_, 4 * kLeastRowsForBatch, kCapacity)),
      is_single_(model.components() == 1),
      choose_component_(model.weights()),
      draw_cluster_(model.kind().sampler(model)),
      most_trials_singly_(model.components(), std::numeric_limits<std::int64_t>::max()) {
  const ModelKind* kind = &model.kind();
  if (kind == &MultinomialMixture::kind()) {
    splits_.resize(model.components() * categories_);
    for (Index l = 0; l < model.components(); ++l) {
      plan_splits(model.probs().row(l), 0, categories_, &splits_[l * categories_]);
      most_trials_singly_[l] = kTrialsPerBatchedBinomial * (categories_ - 1);
    }
  } else if (kind == &DirichletMultinomial::kind() ||
             kind == &DirichletMultinomialMixture::kind()) {
    shapes_ = model.probs().transpose();
    for (Index l = 0; l < model.components(); ++l) {
      const double precision = Dispersion(model.layout(), model.parameters(), l).precision();
      // At either end of rho's range there is no Dirichlet distribution to draw from.
      if (!(precision > kFloor && precision < 1 / kFloor)) continue;
      shapes_.col(l) *= precision;
      most_trials_singly_[l] = kTrialsPerBatchedGamma * categories_;
    }
  }
}

// Returns the probability of the run.
double RowSampler::plan_splits(const VectorView& probs, Index first, Index last, Split* splits) {
  if (last - first == 1) return probs[first];
  const Index middle = (first + last) / 2;
  const double a = plan_splits(probs, first, middle, splits);
  const double b = plan_splits(probs, middle, last, splits);
  splits[middle] = {a, b};
  return a + b;
}

void RowSampler::operator()(std::span<const std::int64_t> trials, Rng& rng,
                            std::int64_t* counts) const {
  std::fill_n(counts, trials.size() * categories_, 0);
  const bool can_batch = std::ssize(trials) >= kLeastRowsForBatch;
  const Index width = categories_;
  std::optional<Block> block;
  Index held = 0;
  for (const std::int64_t size : trials) {
    const Index component = is_single_ ? 0 : choose_component_(rng);
    if (can_batch && size > most_trials_singly_[component]) {
      if (held == 0) block.emplace(width);
      block->components[held] = component;
      block->counts[held] = counts;
      block->trials(0, held++) = static_cast<double>(size);
    } else {
      draw_cluster_(component, size, rng, counts);
    }
    counts += width;
  }
  if (!block) return;
  block->size = held;
  if (splits_.empty()) draw_weights(*block, rng);
  split(*block, 0, width, 0, rng);
}

// With every shape small, all the gamma variates may underflow, but their logarithms do not.
void RowSampler::draw_weights(Block& block, Rng& rng) const {
  Matrix& weights = block.weights;
  weights.resize(categories_, block.size);
  for (Index j = 0; j < categories_; ++j) {
    for (Index i = 0; i < block.size; ++i) weights(j, i) = shapes_(j, block.components[i]);
  }
  draw_log_gammas({weights.data(), weights.data() + weights.size()}, rng);
  const Eigen::RowVectorXd largest = weights.colwise().maxCoeff();
  weights.rowwise() -= largest;
  exponentiate(weights);
  block.run_weights.resizeLike(weights);
  block.add_up_runs(0, categories_);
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
  const auto share_out = [&](const auto& split_of) {
    for (Index i = 0; i < size; ++i) block.batch.add(whole[i], split_of(i).lighter, part + i);
    block.batch.draw(rng);
    for (Index i = 0; i < size; ++i) {
      const std::array<double, 2> halves{whole[i] - part[i], part[i]};
      part[i] = halves[split_of(i).first_is_lighter ? 1 : 0];
      whole[i] -= part[i];
    }
  };
  if (splits_.empty()) {
    share_out([a = block.weights_of(first, middle).data(),
               b = block.weights_of(middle, last).data()](Index i) { return Split(a[i], b[i]); });
  } else {
    share_out([&block, at = &splits_[middle], width = categories_](Index i) {
      return at[block.components[i] * width];
    });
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
