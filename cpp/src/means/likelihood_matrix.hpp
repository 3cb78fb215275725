#pragma once

#include <vector>

#include "means/likelihood.hpp"

namespace mixinfer {

/// The likelihood of a tier's rows at one mean, which is the matrix's plateau before `band` and
/// zero after it.
struct Column {
  double mean = 0;
  Band band;
  const double* values = nullptr;

  const double* from(Index row) const { return values + (row - band.first); }
};

/// A column in use.
struct Atom {
  Index column = 0;
  double weight = 0;
};

/// Consecutive rows whose likelihoods are about equally wide. Rows of small exposure are kept apart
/// like this, since they would widen the band of all the others.
struct Tier {
  Band rows;
  std::vector<Column> columns = {};
};

/// Columns in order of their means, with each row scaled to a greatest value of about 1.
class LikelihoodMatrix {
 public:
  /// On `means`, which rise. `likelihood` must outlive the matrix.
  LikelihoodMatrix(const RowLikelihood& likelihood, const std::vector<double>& means,
                   const Execution& execution);
  /// From any non-negative matrix; a column's position stands for its mean.
  LikelihoodMatrix(const MatrixView& dense, const VectorView& frequencies,
                   const Execution& execution);

  /// Adds columns at rising `means`, which moves the later ones.
  void insert(const std::vector<double>& means, const Execution& execution);

  Index size() const { return std::ssize(tiers_[0].columns); }
  double mean(Index column) const { return tiers_[0].columns[column].mean; }
  /// From the narrowest to the widest.
  const std::vector<Tier>& tiers() const { return tiers_; }
  /// The column whose mean is nearest.
  Index find(double mean) const;

  /// Padded with zeros to whole vectors.
  const Vector& counts() const { return counts_; }
  /// What every column holds before its band; empty for zeros.
  const Vector& plateau() const { return plateau_; }
  Index best_column(Index row) const { return find(best_means_[row]); }
  double loglik_offset() const { return loglik_offset_; }

 private:
  const RowLikelihood& source(std::size_t tier) const {
    return parts_.empty() ? *whole_ : parts_[tier];
  }

  const RowLikelihood* whole_ = nullptr;
  /// The rows of each tier, if there are several.
  std::vector<RowLikelihood> parts_;
  std::vector<Tier> tiers_;
  std::vector<Vector> storage_;
  Vector counts_;
  Vector plateau_;
  Vector best_means_;
  double loglik_offset_ = 0;
};

/// Means that are evenly spaced on the variance-stabilising scale near the data, and sparse
/// elsewhere: far from its peak a likelihood is convex, so no fit puts weight there.
std::vector<double> starting_grid(const RowLikelihood& likelihood);

}  // namespace mixinfer
