#pragma once

#include <utility>
#include <vector>

#include "means/likelihood_matrix.hpp"

namespace mixinfer {

/// Minus the Hessian of the log-likelihood in the weights of some columns, in the form that a
/// `SimplexProgram` takes. With many columns it leaves out the rows that each hardly serves, which
/// changes the steps but not the maximum.
class WeightCurvature {
 public:
  explicit WeightCurvature(const LikelihoodMatrix& matrix);

  /// `residual` is each row's count over its `density`.
  void reset(const std::vector<Atom>& atoms, const Vector& density, const Vector& residual);

  /// Where the band of row `k` starts, and the entries of column `k` below the band.
  std::pair<Index, double> outline(Index k) const;
  /// Adds the entries of row `k`, from column `first` to the diagonal.
  void add_row(Index k, Index first, double* row);

 private:
  /// An atom's column in one tier.
  struct Piece : Column {
    /// The first atom whose band meets this one's.
    Index first = 0;
    /// What the rows before the band add to the product with any later atom.
    double shared = 0;
    /// The product with an atom whose band lies wholly after this one.
    double distant = 0;
  };

  void trim(std::vector<Piece>& pieces, const Vector& density) const;
  bool has_plateau() const { return matrix_.plateau().size() > 0; }

  const LikelihoodMatrix& matrix_;
  std::vector<std::vector<Piece>> tiers_;
  /// For each row: its weight in the Hessian, that times its plateau, and scratch space.
  Vector weights_, plateau_weights_, scratch_;
};

}  // namespace mixinfer
