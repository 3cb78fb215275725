#include "counts/information/calibration.hpp"

#include "numeric/cholesky.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

Matrix sampled_inverse(Matrix matrix, const Execution& execution) {
  const Cholesky factor = Cholesky::consuming(std::move(matrix), execution);
  require<NotConverged>(factor.positive_definite(),
                        "Monte Carlo drew too few different clusters; give a smaller tol");
  return factor.inverse(execution);
}

Matrix product_of_three(const Matrix& a, const MatrixView& b, const Matrix& c,
                        const Execution& execution) {
  constexpr Index kRows = 256;
  Matrix result = zeros(a.rows(), c.cols());
  for (Index first = 0; first < a.rows(); first += kRows) {
    execution.checkpoint();
    const Index rows = std::min(kRows, a.rows() - first);
    add_product(product(a.middleRows(first, rows), b), c, result.middleRows(first, rows));
  }
  return result;
}

/// The estimate needs no inverse of A, which may be singular. Scale A to a diagonal of at most 1,
/// so that small rows keep their digits, and let G^-1 be I plus the block diagonal C^-1 - I on that
/// scale. Two Woodbury steps then give G ((A + I)^-1 + G - I)^-1 G - G.
Matrix calibrated(SampledScores::Means means, const Execution& execution) {
  Matrix matrix = std::move(means.observed);
  const Vector scale = matrix.diagonal().cwiseMax(0.0).cwiseMin(1.0).cwiseSqrt();
  const Vector unscale = (scale.array() > 0).select(scale.cwiseInverse(), 0);
  matrix = unscale.asDiagonal() * matrix * unscale.asDiagonal();
  matrix.diagonal().array() += 1;
  matrix = sampled_inverse(std::move(matrix), execution);

  std::vector<Matrix>& blocks = means.complete;
  const Index k = blocks[0].rows();
  for (Index l = 0; l < std::ssize(blocks); ++l) {
    Matrix& block = blocks[l];
    const auto own = scale.segment(l * k, k);
    block.diagonal().array() += (own.array() == 0).cast<double>();
    block = sampled_inverse(std::move(block), execution);
    block = own.asDiagonal() * block * own.asDiagonal();
    block.diagonal().array() += 1 - own.array().square();
    block = sampled_inverse(std::move(block), execution);
    matrix.block(l * k, l * k, k, k) += block - Matrix::Identity(k, k);
  }
  matrix = sampled_inverse(std::move(matrix), execution);

  for (Index a = 0; a < std::ssize(blocks); ++a) {
    for (Index b = 0; b <= a; ++b) {
      auto part = matrix.block(a * k, b * k, k, k);
      part = product_of_three(blocks[a], part, blocks[b], execution);
      if (a == b) part -= blocks[a];
    }
  }
  mirror_lower(matrix);
  matrix = scale.asDiagonal() * matrix * scale.asDiagonal();
  return matrix;
}

/// In root coordinates, where a weight's score is its component's v along sqrt(p). The matrix is
/// its own scale, since each row is accurate beside its own diagonal entry.
Curvature sampled_curvature(const Model& model, const Vector& complete, const Matrix& information) {
  const Index k = model.categories();
  const Index size = information.rows();
  Matrix dense = zeros(complete.size(), complete.size());
  dense.topLeftCorner(size, size) = information;
  for (Index l = 0; l < model.components(); ++l) {
    const Index known = size + l;
    const Matrix roots = model.probs().row(l).cwiseSqrt();
    dense.row(known).head(known) = product(roots, dense.block(l * k, 0, k, known));
    dense.col(known).head(known) = dense.row(known).head(known).transpose().eval();
    dense(known, known) = dense.row(known).segment(l * k, k).dot(roots.row(0));
  }
  const Vector scale = complete.cwiseSqrt();
  dense = scale.asDiagonal() * dense * scale.asDiagonal();
  Vector diagonal = (dense.diagonal().array() > 0).select(dense.diagonal(), complete);
  dense.diagonal() -= diagonal;
  return {std::move(diagonal), std::move(dense)};
}

}  // namespace

Curvature calibrated_curvature(const Model& model, const Vector& complete,
                               SampledScores::Means means, const Execution& execution) {
  return sampled_curvature(model, complete, calibrated(std::move(means), execution));
}

}  // namespace mixinfer
