#include "mixinfer/means/hull.hpp"

#include "means/simplex_program.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"
#include "numeric/singular.hpp"

namespace mixinfer {

Hull::Hull(Matrix points) : points_(std::move(points)) {
  require(points_.size() > 0 && points_.allFinite(), "a hull needs at least one point, all finite");
  centre_ = points_.colwise().mean();
  const Matrix centred = points_.rowwise() - centre_.transpose();
  const Vector extents = centred.cwiseAbs().colwise().maxCoeff();
  const Vector units = (extents.array() > 0).select(extents.cwiseInverse(), 1);
  TallMatrix tall(points_.cols());
  tall.append(centred * units.asDiagonal());
  const auto [values, vectors] = tall.singular_system();
  const Vector spreads = values / std::sqrt(points_.rows());
  constexpr double kFlat = 1e-8;
  rank_ = (spreads.array() > kFlat).count();
  whitening_ = units.asDiagonal() * vectors * spreads.cwiseMax(kFlat).cwiseInverse().asDiagonal();
  whitened_ = product(centred, whitening_);
  log_unit_volume_ = (spreads.cwiseMax(kFlat).array() / units.array()).log().sum();
}

// Wolfe's method: the nearest point of a few vertices' hull, then the vertex furthest beyond it,
// until the point is reached or a plane separates it from them all.
bool Hull::contains(const VectorView& point) const {
  constexpr double kTolerance = 1e-6;
  require(point.size() == points_.cols() && point.allFinite(), "a point of this hull has ",
          points_.cols(), " finite coordinates; got ", point.size());
  const Matrix target = product((point - centre_).transpose(), whitening_);
  const Matrix rays = whitened_.rowwise() - target.row(0);
  std::vector<std::pair<Index, double>> corral{{0, 1}};
  SimplexProgram program;
  for (Index round = 0; round < 1000 * points_.cols(); ++round) {
    Matrix miss = Matrix::Zero(1, rays.cols());
    for (const auto& [vertex, weight] : corral) miss += weight * rays.row(vertex);
    if (miss.norm() < kTolerance) return true;
    const Vector heights = (rays.array().rowwise() * miss.row(0).array()).rowwise().sum();
    Index beyond = 0;
    if (heights.minCoeff(&beyond) > kTolerance / 2 * miss.norm()) return false;
    const auto is_beyond = [&](const auto& member) { return member.first == beyond; };
    if (std::none_of(corral.begin(), corral.end(), is_beyond)) corral.emplace_back(beyond, 0);

    program.clear();
    for (std::size_t i = 0; i < corral.size(); ++i) {
      double* row = program.add({corral[i].second, -heights[corral[i].first]});
      // Adding 1 changes nothing on the simplex, and keeps the matrix regular.
      for (std::size_t j = 0; j <= i; ++j) {
        row[j] = 1 + rays.row(corral[i].first).dot(rays.row(corral[j].first));
      }
    }
    const std::vector<double>& step = program.solve(0, {});
    for (std::size_t i = 0; i < corral.size(); ++i) corral[i].second += step[i];
    std::erase_if(corral, [](const auto& member) { return member.second <= 0; });
  }
  throw NotConverged("the test of membership in the hull did not converge");
}

}  // namespace mixinfer
