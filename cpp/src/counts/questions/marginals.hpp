// What a model says about one category, or a few, with the rest pooled. Every kind of model stays
// of its kind when categories are pooled, so its own likelihood and sampler serve.
#pragma once

#include <memory>

#include "counts/model_kind.hpp"
#include "mixinfer/counts/diagnostics.hpp"

namespace mixinfer {

/// The model of the `kept` categories and, last, all the others together.
Model pooled(const Model& model, std::span<const Index> kept);

double count_in(std::span<const Cell> row, Index category);

/// In a cluster of m trials, a category's count has mean m * share and variance
/// m * (linear + m * quadratic).
struct CountMoments {
  explicit CountMoments(const Model& model);

  double variance(Index category, double trials) const {
    return trials * (linear[category] + trials * quadratic[category]);
  }
  /// Turns the count of each category into its Pearson residual.
  void standardize(double* counts, double trials) const;

  Vector share;
  Vector linear;
  Vector quadratic;
};

/// Makes histograms for any data with the given cluster sizes. Threads may share it.
class Histograms {
 public:
  /// Expected frequencies are summed exactly up to `budget` outcomes, and past it are estimated
  /// from about that many draws.
  Histograms(const ModelKind& kind, ClusterSizes sizes, double budget);

  Histogram operator()(const Model& model, const Table& table, Index category, Index bins, Rng& rng,
                       const Execution& execution) const;

  /// The outcomes or draws that one histogram takes.
  double work() const { return outcomes_ ? static_cast<double>(outcomes_->rows()) : budget_; }

 private:
  Vector edges_for(const Model& pair, const Table& table, Index category, Index bins) const;
  void sum_expected(const Model& pair, Histogram& out, const Execution& execution) const;
  void draw_expected(const Model& pair, Histogram& out, Rng& rng, const Execution& execution) const;

  ClusterSizes sizes_;
  double clusters_ = 0;
  double budget_;
  /// Every (count, rest) of every size, with the number of clusters of that size as its frequency.
  std::unique_ptr<Table> outcomes_;
  std::unique_ptr<Likelihood> likelihood_;
};

}  // namespace mixinfer
