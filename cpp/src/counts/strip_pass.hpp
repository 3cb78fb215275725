#pragma once

#include <vector>

#include "counts/table.hpp"
#include "numeric/scratch.hpp"

namespace mixinfer {

/// `MixturePass::run` for a sparse table with more columns than a cache can hold, and fewer rows.
/// It goes through strips of columns, so that only the rows' lines are read out of order.
class StripPass {
 public:
  explicit StripPass(const SparseRows& rows);

  static bool suits(const SparseRows& rows);

  double run(const MatrixView& coefficients, const VectorView& offsets, Eigen::Ref<Matrix> sums,
             Eigen::Ref<Vector> mass, double seconds, const Execution& execution) const;

  /// A cell, with its column counted from the start of its strip.
  struct Link {
    std::uint32_t row;
    std::uint32_t column;
    std::uint32_t count;
  };

 private:
  Index strips() const { return std::ssize(starts_) - 1; }
  std::span<const Link> links_of(Index strip) const {
    return {links_.data() + starts_[strip], links_.data() + starts_[strip + 1]};
  }

  const SparseRows& rows_;
  std::vector<Link> links_;
  std::vector<Index> starts_;
  mutable ScratchPool scratch_;
};

}  // namespace mixinfer
