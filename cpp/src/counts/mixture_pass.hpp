#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "counts/table.hpp"
#include "numeric/scratch.hpp"

namespace mixinfer {

class StripPass;

/// One pass of EM for any mixture whose components are log-linear in some features of a row:
///
///     log_joint(i, l) = offsets(l) + sum over j of coefficients(l, j) * rows(i, j).
///
/// For multinomials the features are the counts. Indicators of (category, count) pairs serve any
/// model that is a product over categories. `rows` must outlive the pass.
class MixturePass {
 public:
  explicit MixturePass(const SparseRows& rows);
  ~MixturePass();

  /// Returns the sum of frequency * log(sum over l of exp(log_joint)). Sets `sums(l, j)` to the sum
  /// of frequency * membership * feature, and `mass(l)` to that of frequency * membership.
  /// Coefficients must be finite. `sums` may be the same matrix.
  double run(const MatrixView& coefficients, const VectorView& offsets, Eigen::Ref<Matrix> sums,
             Eigen::Ref<Vector> mass, const Execution& execution) const;

  /// A row for each row and a column for each component. Coefficients may be -infinity.
  Matrix log_joint(const MatrixView& coefficients, const VectorView& offsets,
                   const Execution& execution) const;

  /// A rough time for `run`.
  double seconds(Index components) const;

 private:
  struct Pass;

  const SparseRows& rows_;
  mutable ScratchPool scratch_;
  /// The first `run` makes what follows, since one `log_joint` would not repay it.
  mutable std::once_flag prepared_;
  /// Where the rows are dense enough: panels of rows, each stored column by column, so that a
  /// vector holds one feature of several rows. Floats are exact here and halve the traffic.
  mutable std::vector<float> panels_;
  mutable std::unique_ptr<const StripPass> strips_;
};

}  // namespace mixinfer
