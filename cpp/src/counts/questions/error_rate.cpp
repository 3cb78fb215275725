#include <algorithm>
#include <cmath>

#include "counts/questions/folds.hpp"
#include "counts/questions/training.hpp"
#include "counts/resampling.hpp"
#include "numeric/distributions.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// How many of the clusters the rule gives to each class.
Vector tally(const Classifier& rule, const Counts& counts, const Execution& execution) {
  Vector tallies = Vector::Zero(rule.classes());
  if (counts.clusters() == 0) return tallies;
  const IntVector predicted = rule.predict(counts, execution);
  const IntVector trials = counts.row_totals();
  for (Index i = 0; i < counts.rows(); ++i) {
    if (trials[i] > 0) tallies[predicted[i]] += counts.frequencies()[i];
  }
  return tallies;
}

std::vector<Counts> merged_classes(const Counts& counts, const IntVectorView& labels, Index classes,
                                   const Execution& execution) {
  const CountsView view(counts);
  const std::vector<ClassRows> split = split_by_class(view, labels, classes, execution);
  std::vector<Counts> merged(split.size(), counts);
  const Loop loop{std::ssize(split), {}, 5e-9 * static_cast<double>(view.reader().cells)};
  parallel_for(loop, execution,
               [&](Index c, const Execution& inner) { merged[c] = split[c].merged(inner); });
  return merged;
}

/// Classes that were not tried are left out.
ErrorRate rate_of(Matrix confusion, const Vector& priors) {
  const Vector tried = confusion.rowwise().sum();
  const Vector weights = (tried.array() > 0).select(priors, 0);
  require(weights.sum() > 0, "there is no row to judge the rule by");
  ErrorRate error{.confusion = std::move(confusion)};
  error.by_class = (tried - error.confusion.diagonal()).cwiseQuotient(tried);
  double variance = 0;
  double inverse_size = 0;
  for (Index c = 0; c < tried.size(); ++c) {
    if (tried[c] == 0) continue;
    const double weight = weights[c] / weights.sum();
    error.rate += weight * error.by_class[c];
    variance += weight * weight * error.by_class[c] * (1 - error.by_class[c]) / tried[c];
    inverse_size += weight * weight / tried[c];
  }
  error.standard_error = std::sqrt(variance);
  error.effective_size = 1 / inverse_size;
  return error;
}

/// `count` sizes in the proportions of `sizes`, by systematic sampling.
ClusterSizes sizes_like(const ClusterSizes& sizes, Index count) {
  double total = 0;
  for (const SizeClass size : sizes) total += size.clusters;
  require(total > 0, "sizes must hold at least one cluster");
  ClusterSizes chosen;
  double passed = 0;
  for (const SizeClass size : sizes) {
    const double before = std::round(passed);
    passed += static_cast<double>(count) * size.clusters / total;
    if (std::round(passed) > before) chosen.push_back({size.trials, std::round(passed) - before});
  }
  return chosen;
}

}  // namespace

Interval ErrorRate::interval(double level) const {
  require_level(level);
  const double z = normal_quantile((1 + level) / 2);
  const double pull = z * z / effective_size;
  const double reach = std::sqrt(pull * (rate * (1 - rate) + pull / 4));
  return {std::clamp((rate + pull / 2 - reach) / (1 + pull), 0.0, rate),
          std::clamp((rate + pull / 2 + reach) / (1 + pull), rate, std::max(rate, 1.0))};
}

ErrorRate error_rate(const Classifier& rule, const Counts& counts, const IntVectorView& labels,
                     const Execution& execution) {
  const std::vector<Counts> classes = merged_classes(counts, labels, rule.classes(), execution);
  Matrix confusion(rule.classes(), rule.classes());
  for (Index c = 0; c < rule.classes(); ++c) confusion.row(c) = tally(rule, classes[c], execution);
  return rate_of(std::move(confusion), rule.priors());
}

ErrorRate cross_validated_error(const Counts& counts, const IntVectorView& labels,
                                const ClassifierOptions& options, const CrossValidation& plan,
                                const Execution& execution) {
  require_folds(plan.folds);
  const std::vector<Counts> classes = merged_classes(counts, labels, 0, execution);
  const Index count = std::ssize(classes);
  require(options.priors.size() == 0 || options.priors.size() == count, "priors has ",
          options.priors.size(), " entries for ", count, " classes");
  double cards = 0;
  for (const Counts& own : classes) cards += std::ceil(Folds::cards(own.table()));
  require(cards >= 2, "cross-validation needs at least 2 clusters");
  const auto folds = static_cast<Index>(std::min(static_cast<double>(plan.folds), cards));

  // Each class takes up the deal where the last left off, so that the folds come out even.
  std::vector<Folds> deals;
  double dealt = 0;
  for (const Counts& own : classes) {
    deals.emplace_back(own.table(), folds, Rng(plan.seed, deals.size()), static_cast<Index>(dealt));
    dealt = std::fmod(dealt + std::ceil(Folds::cards(own.table())), static_cast<double>(folds));
  }
  std::vector<Matrix> parts(folds, Matrix(count, count));
  parallel_for({folds, "cross-validation"}, execution, [&](Index fold, const Execution& inner) {
    std::vector<SparseRows> kept(count);
    std::vector<ClassRows> training(count);
    for (Index c = 0; c < count; ++c) {
      kept[c] = deals[c].training(fold);
      training[c] = {RowReader::of(kept[c]), Vector::Map(kept[c].frequency.data(), kept[c].rows())};
    }
    const Classifier rule = train_on(training, options, inner);
    for (Index c = 0; c < count; ++c) {
      parts[fold].row(c) = tally(rule, Counts(deals[c].held_out(fold), inner), inner);
    }
  });
  Matrix confusion = Matrix::Zero(count, count);
  for (const Matrix& part : parts) confusion += part;
  const Vector priors = options.priors.size() > 0 ? options.priors : confusion.rowwise().sum();
  return rate_of(std::move(confusion), priors);
}

ErrorRate model_error(const Classifier& rule, const ClusterSizes& sizes, Index draws,
                      std::uint64_t seed, const Execution& execution) {
  constexpr Index kMaxDraws = 1'000'000'000;
  constexpr Index kBatch = 2000;
  require(draws >= 1 && draws <= kMaxDraws, "draws must lie between 1 and ", kMaxDraws, "; got ",
          draws);
  const Index batches = (draws + kBatch - 1) / kBatch;
  const ClusterSizes batch_sizes = sizes_like(sizes, (draws + batches - 1) / batches);
  Matrix confusion(rule.classes(), rule.classes());
  for (Index c = 0; c < rule.classes(); ++c) {
    const Resampler draw(rule.models()[c], batch_sizes, execution);
    Matrix tallies(batches, rule.classes());
    parallel_for({batches, "simulating"}, execution, [&](Index batch, const Execution& inner) {
      Rng rng(seed, c * batches + batch);
      tallies.row(batch) = tally(rule, draw(rng, inner), inner);
    });
    confusion.row(c) = tallies.colwise().sum();
  }
  return rate_of(std::move(confusion), rule.priors());
}

}  // namespace mixinfer
