// The Dirichlet-multinomial is Polya's urn. With a = (1 - rho^2) p for a category of probability p,
// a count x there brings the factors a + i rho^2 for i < x, and the row's total brings the same
// factors, with p = 1, as divisors. In each factor, v = a / (a + i rho^2) is the chance that the
// trial was a fresh draw from p, and 1 - v that it copied an earlier one.
#pragma once

#include <array>
#include <vector>

#include "counts/models/overdispersion.hpp"

namespace mixinfer {

/// Three arrays of the same length.
template <class Number>
using Triple = std::array<Number*, 3>;

/// The distinct (group, count) pairs of a table, as features for `MixturePass`. A group is a
/// category or, last, the row's total. Each sum over the factors, for 0 < i < x, is then found
/// once for a pair, however many rows hold it.
class UrnFeatures {
 public:
  explicit UrnFeatures(const Table& table);

  /// Each row has the feature of each of its cells, in order, then that of its total, and then
  /// `spread()` if it has several cells.
  const SparseRows& rows() const { return rows_; }
  Index size() const { return rows_.columns; }
  /// The last feature, which belongs to no pair. It counts a row's cells after the first.
  Index spread() const { return size() - 1; }

  /// For each pair: its term in the log-probability, the sum of v, and the sum of 1 - v.
  void first_order(const double* probs, Dispersion dispersion, Triple<double> out) const;
  /// For each pair: the sums of v^2, v (1 - v) and (1 - v)^2.
  void second_order(const double* probs, Dispersion dispersion, Triple<double> out) const;

  /// For each group, the sums over its pairs of weight * value.
  void sum_by_group(const double* weights, Triple<const double> values, Triple<double> out) const;
  /// A 1 for each feature.
  const double* ones() const { return ones_.data(); }

 private:
  template <class Terms>
  void accumulate(const double* probs, Dispersion dispersion, Triple<double> out) const;

  /// Counts up to this are summed term by term, and the rest of a larger one by a series.
  static constexpr Index kLevels = 10;

  Index categories_;
  /// The groups that occur, from the highest count down, so that those with a count of at least x
  /// come first, and level x is a run of features that extends the start of level x - 1.
  std::vector<Index> ranked_;
  std::array<Index, kLevels + 1> level_starts_{};
  /// For each of the first groups, a run of features for its larger counts. All runs are padded to
  /// whole vectors with features that no row has.
  std::vector<Index> run_starts_;
  /// For each feature in those runs, its count less `kLevels`.
  std::vector<double> excess_;
  std::vector<double> ones_;
  SparseRows rows_;
};

}  // namespace mixinfer
