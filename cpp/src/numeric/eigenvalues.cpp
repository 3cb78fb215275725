#include "numeric/eigenvalues.hpp"

#include <Eigen/Eigenvalues>

#include "numeric/require.hpp"

namespace mixinfer {

SymmetricEigen symmetric_eigen(const MatrixView& matrix) {
  if (matrix.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  require<NotConverged>(solver.info() == Eigen::Success, "the eigenvalues did not converge");
  return {solver.eigenvalues(), solver.eigenvectors()};
}

}  // namespace mixinfer
