#pragma once

#include <vector>

#include "mixinfer/numeric/execution.hpp"
#include "mixinfer/numeric/types.hpp"
#include "numeric/platform.hpp"

namespace mixinfer {

/// The quadratic program of one Newton step p on the simplex:
///
///     maximise  gradient'p - p'Hp / 2 - stiffness (offset'p)^2 / 2
///     subject to  sum(p) = 0 and weight + p >= 0.
///
/// Below a band, each column of H is constant, and so is that of its Cholesky factor. Only the band
/// and the constants are stored, so a narrow band costs linear time.
class SimplexProgram {
 public:
  struct Variable {
    double weight = 0;
    double gradient = 0;
    double offset = 0;
    /// Where the band starts in this variable's row of H; no earlier than in the row before.
    Index first = 0;
    /// The entries of this variable's column of H below the band.
    double distant = 0;
  };

  void clear();
  /// Returns where to write the variable's row of H, from column `first` to the diagonal.
  double* add(const Variable& variable);

  /// An ascent step, which is the maximum over the variables that it leaves positive.
  const std::vector<double>& solve(double stiffness, const Execution& execution);

 private:
  /// The three right sides that are solved together, and a spare lane.
  using Sides = Eigen::Array4d;

  Index size() const { return static_cast<Index>(variables_.size()); }
  void descend(double stiffness, Index neighbourhood, const Execution& execution);
  void factor_from(Index start, const Execution& execution);
  void factor_row(Index i);
  template <int Lanes>
  MIXINFER_INLINE Index factor_panel(Index start);
  MIXINFER_INLINE double shared_below(Index j, Index end) const;
  void clear_row(Index i);
  void finish_row(Index i, double pivot);
  void factor_distant(Index i);
  Sides substitute();
  void update_face_gradient();
  void solve_face(double stiffness);
  Index fix_blockers(Index neighbourhood);

  std::vector<Variable> variables_;
  /// Entry (i, j) of H or of its factor lies at `starts_[i] + j`.
  std::vector<Index> starts_;
  std::vector<double> hessian_, factor_;
  /// The factor's entries below the band, up to the last column that has any, and the sums of the
  /// squares of those before each.
  std::vector<double> distant_, distant_squares_;
  /// Some rows of the factor, transposed.
  Matrix panel_;
  std::vector<char> fixed_;
  std::vector<Sides> sides_;
  std::vector<double> face_gradient_, step_, feasible_, ratios_;
};

}  // namespace mixinfer
