#pragma once

#include <vector>

#include "means/likelihood.hpp"

namespace mixinfer {

/// The likelihood of the rows at one mean, which is the matrix's plateau before `band` and zero
/// after it.
struct Column {
  double mean = 0;
  Band band;
  const double* values = nullptr;

  const double* from(Index row) const { return values + (row - band.first); }
};

/// Columns in order of their means, with each row scaled to a greatest value of about 1.
class LikelihoodMatrix {
 public:
  /// On `means`, which rise.
  LikelihoodMatrix(const RowLikelihood& likelihood, const std::vector<double>& means,
                   const Execution& execution);
  /// From any non-negative matrix; a column's position stands for its mean.
  LikelihoodMatrix(const MatrixView& dense, const VectorView& frequencies,
                   const Execution& execution);

  /// Adds columns at rising `means`, which moves the later ones.
  void insert(const RowLikelihood& likelihood, const std::vector<double>& means,
              const Execution& execution);

  Index size() const { return static_cast<Index>(columns_.size()); }
  const Column& operator[](Index column) const { return columns_[column]; }
  /// The column whose mean is nearest.
  Index find(double mean) const;

  /// Padded with zeros to whole vectors.
  const Vector& counts() const { return counts_; }
  /// What every column holds before its band; empty for zeros.
  const Vector& plateau() const { return plateau_; }
  Index best_column(Index row) const { return find(best_means_[row]); }
  double loglik_offset() const { return loglik_offset_; }

 private:
  std::vector<Column> columns_;
  std::vector<Vector> storage_;
  Index entries_ = 0;
  Vector counts_;
  Vector plateau_;
  Vector best_means_;
  double loglik_offset_ = 0;
};

/// Means that are evenly spaced on the variance-stabilising scale near the data, and sparse
/// elsewhere: far from its peak a likelihood is convex, so no fit puts weight there.
std::vector<double> starting_grid(const RowLikelihood& likelihood);

}  // namespace mixinfer
