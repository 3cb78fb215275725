#include <cmath>
#include <numeric>

#include "means/weight_solver.hpp"
#include "numeric/require.hpp"

namespace mixinfer {

void MixingDistribution::check(const Family& family) const {
  require(means.size() > 0 && means.size() == weights.size(),
          "a mixing distribution needs one weight for each of its means; got ", means.size(),
          " means and ", weights.size(), " weights");
  require((weights.array() >= 0).all() && std::abs(weights.sum() - 1) < 1e-6,
          "weights must be at least 0 and add up to 1");
  for (const double mean : means) family.model().require_mean(mean, "each of means");
}

double MixingDistribution::mean() const {
  require(means.size() == weights.size(), "means and weights differ in length");
  return means.dot(weights);
}

double MixingDistribution::sd() const {
  const double centre = mean();
  return std::sqrt((weights.array() * (means.array() - centre).square()).sum());
}

Vector mixture_log_density(const Family& family, const MixingDistribution& mixing,
                           const VectorView& x) {
  mixing.check(family);
  // A mean strictly inside the range gives every possible value a positive density.
  const double inner = family.model().from_scale(1, 1);
  const Vector possible = family.log_density(x, inner);
  const Sample sample{x};
  Vector result(x.size());
  Matrix logliks;
  for (Index first = 0; first < x.size(); first += Block::kSize) {
    block_logliks(Block(sample, first), family.model(), {&mixing, 1}, logliks);
    result.segment(first, logliks.cols()) = logliks.row(0);
  }
  return (possible.array() == -kInfinity).select(possible, result);
}

Vector sample_mixture(const Family& family, const MixingDistribution& mixing, Index size, Rng& rng,
                      const Execution& execution) {
  mixing.check(family);
  require(size >= 0, "the number of draws must not be negative; got ", size);
  std::vector<double> cumulative(mixing.weights.size());
  std::partial_sum(mixing.weights.begin(), mixing.weights.end(), cumulative.begin());
  Vector draws(size);
  prefer_huge_pages(draws.data(), size);
  for (Index i = 0; i < size; ++i) {
    if (i % (1 << 16) == 0) execution.checkpoint({"sampling", 1.0 * i, 1.0 * size});
    const double u = rng.uniform() * cumulative.back();
    // Bisection without branches, which would be mispredicted half the time.
    Index k = 0;
    for (Index left = std::ssize(cumulative); left > 1; left -= left / 2) {
      k += static_cast<Index>(cumulative[k + left / 2 - 1] < u) * (left / 2);
    }
    draws[i] = family.model().draw(mixing.means[k], 1, rng);
  }
  return draws;
}

MixingWeights mixing_weights(const MatrixView& likelihood, const VectorView& frequencies,
                             const Execution& execution) {
  const LikelihoodMatrix matrix(likelihood, frequencies, execution);
  WeightSolver solver(matrix, 0);
  solver.solve({}, 1e-10 * matrix.counts().sum(), execution);
  MixingWeights result{Vector::Zero(matrix.size()), solver.loglik(), std::max(0.0, solver.gap()),
                       solver.iterations()};
  for (const auto& [column, weight] : solver.atoms()) result.weights[column] = weight;
  return result;
}

}  // namespace mixinfer
