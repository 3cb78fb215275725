#pragma once

#include <mutex>
#include <vector>

#include "counts/table.hpp"

namespace mixinfer {

/// One pass of EM for any mixture whose components are log-linear in some features of a row:
///
///     log_joint(i, l) = offsets(l) + sum over j of coefficients(l, j) * rows(i, j).
///
/// For multinomials the features are the counts. Indicators of (category, count) pairs serve any
/// model that is a product over categories. `rows` must outlive the pass.
class MixturePass {
 public:
  explicit MixturePass(const SparseRows& rows);

  /// Returns the sum of frequency * log(sum over l of exp(log_joint)). Sets `sums(l, j)` to the sum
  /// of frequency * membership * feature, and `mass(l)` to that of frequency * membership.
  /// Coefficients must be finite.
  double run(const MatrixView& coefficients, const VectorView& offsets, Eigen::Ref<Matrix> sums,
             Eigen::Ref<Vector> mass, std::vector<double>& scratch,
             const Execution& execution) const;

  /// A row for each row and a column for each component. Coefficients may be -infinity.
  Matrix log_joint(const MatrixView& coefficients, const VectorView& offsets,
                   const Execution& execution) const;

  /// A rough time for `run`.
  double seconds(Index components) const;

 private:
  struct Pass;

  /// Where the rows are dense enough: panels of rows, each stored column by column, so that a
  /// vector holds one feature of several rows. Floats are exact here and halve the traffic. They
  /// are made by the first `run`, since one `log_joint` would not repay them.
  std::span<const float> panels() const;

  const SparseRows& rows_;
  mutable std::once_flag panels_made_;
  mutable std::vector<float> panels_;
};

}  // namespace mixinfer
