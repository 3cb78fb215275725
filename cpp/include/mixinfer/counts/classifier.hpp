#pragma once

#include <optional>
#include <vector>

#include "mixinfer/counts/selection.hpp"

namespace mixinfer {

/// Bayes' rule with a model for each class: a row goes to the class with the largest discriminant.
/// Categories that no class can give say nothing about the class, and are ignored.
class Classifier {
 public:
  /// `priors` need not sum to 1.
  Classifier(std::vector<Model> models, const VectorView& priors);

  /// The number of classes, and the model and prior of each. The priors sum to 1.
  Index classes() const { return priors_.size(); }
  const std::vector<Model>& models() const { return models_; }
  const Vector& priors() const { return priors_; }

  /// log(prior * probability) of each row under each class.
  Matrix discriminants(const CountsView& counts, const Execution& execution = {}) const;
  /// The posterior probability of each class.
  Matrix probabilities(const CountsView& counts, const Execution& execution = {}) const;
  /// The most probable class of each row.
  IntVector predict(const CountsView& counts, const Execution& execution = {}) const;

  /// Whether each class is a single multinomial.
  bool is_linear() const;
  /// Of a linear rule, with a row for each class. A discriminant is log(prior) plus these times the
  /// counts, plus a term that all classes share.
  Matrix coefficients() const;

 private:
  CountsView informative(const CountsView& counts) const;
  Matrix by_class(Matrix memberships) const;

  std::vector<Model> models_;
  Vector priors_;
  /// For each category, whether some class can give it.
  std::vector<bool> known_;
  /// All the classes as one mixture, where they can be: one pass over the rows then serves them
  /// all.
  std::optional<Model> joint_;
};

/// How `train_classifier` learns.
struct ClassifierOptions {
  /// How to choose the model: one entry for all classes, or one for each. Without any, each class
  /// is a Dirichlet-multinomial.
  std::vector<SelectOptions> models = {};
  /// Empty for the classes' shares of the training clusters.
  Vector priors = {};
  /// Added to each category that occurs in any class, so that none rules a class out.
  double pseudo_count = kPseudoCount;
};

/// `labels` holds the class of each row, counted from 0. A class with no counts gets equal
/// probabilities and, by default, a prior of 0.
Classifier train_classifier(const CountsView& counts, const IntVectorView& labels,
                            const ClassifierOptions& options = {}, const Execution& execution = {});

/// How often a rule errs, with each class weighted by its prior.
struct ErrorRate {
  /// The clusters of each true class (rows) that went to each class (columns).
  Matrix confusion;
  /// The rate in each true class, and overall.
  Vector by_class = {};
  double rate = 0;
  double standard_error = 0;

  /// Wilson's, as if the predictions were independent.
  Interval interval(double level = 0.95) const;
  /// The size of a simple random sample that would be as precise.
  double effective_size = 0;
};

/// On labelled rows. On the training rows this is the apparent rate, which flatters the rule.
ErrorRate error_rate(const Classifier& rule, const Counts& counts, const IntVectorView& labels,
                     const Execution& execution = {});

/// How the clusters are dealt to folds.
struct CrossValidation {
  Index folds = 10;
  std::uint64_t seed = 0;
};

/// Stratified by class. Each fold repeats the whole training, with any choice of model.
ErrorRate cross_validated_error(const Counts& counts, const IntVectorView& labels,
                                const ClassifierOptions& options = {},
                                const CrossValidation& plan = {}, const Execution& execution = {});

/// The rate if the rule's models are true, from about `draws` clusters of each class whose sizes
/// are in the proportions of `sizes`.
ErrorRate model_error(const Classifier& rule, const ClusterSizes& sizes, Index draws = 10'000,
                      std::uint64_t seed = 0, const Execution& execution = {});

}  // namespace mixinfer
