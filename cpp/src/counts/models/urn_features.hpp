// The Dirichlet-multinomial is Polya's urn. With a = (1 - rho^2) p for a category of probability p,
// a count x there brings the factors a + i rho^2 for i < x, and the row's total brings the same
// factors, with p = 1, as divisors. In each factor, v = a / (a + i rho^2) is the chance that the
// trial was a fresh draw from p, and 1 - v that it copied an earlier one.
#pragma once

#include <array>
#include <vector>

#include "counts/models/overdispersion.hpp"
#include "numeric/platform.hpp"

namespace mixinfer {

/// Three arrays of the same length.
template <class Number>
using Triple = std::array<Number*, 3>;

/// The distinct (group, count) pairs of a table, as features for `MixturePass`. A group is a
/// category or, last, the row's total. Each sum over the factors, for 0 < i < x, is then found
/// once for a pair, however many rows hold it. A count too large to recur much may have several.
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
  /// The same, less the last two for small counts, which `first_order_sums` finds again sooner than
  /// it could read them.
  void log_terms(const double* probs, Dispersion dispersion, Triple<double> out) const;

  /// For each group, the sums over its pairs of their weights times: 1, the sum of v, and the sum
  /// of 1 - v. `fresh` and `copied` are the last two arrays of `log_terms`.
  void first_order_sums(const double* probs, Dispersion dispersion, const double* weights,
                        const double* fresh, const double* copied, Triple<double> out) const;
  /// The same for the sums of v^2, v (1 - v) and (1 - v)^2.
  void second_order_sums(const double* probs, Dispersion dispersion, const double* weights,
                         Triple<double> out) const;

 private:
  /// A vector of groups side by side. Its features are a vector for each small count from 1 up, and
  /// then vectors of larger counts. A group with many of those takes several lanes. Spare places
  /// are features that no row has.
  struct Tile {
    std::array<Index, kMaxLanes> groups;
    Index first_feature;
    Index depth;
  };

  template <class Visitor>
  void visit_tile(const Tile& tile, const double* probs, Dispersion dispersion,
                  Visitor& visitor) const;
  template <bool Whole>
  void fill_first_order(const double* probs, Dispersion dispersion, Triple<double> out) const;
  template <class Sums>
  void sum_by_group(const double* probs, Dispersion dispersion, const Sums& empty,
                    Triple<double> out) const;

  Index categories_;
  std::vector<Tile> tiles_;
  /// For each feature of a large count, by how much that is above the small ones.
  std::vector<double> excess_;
  SparseRows rows_;
};

}  // namespace mixinfer
