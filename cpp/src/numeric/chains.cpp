#include "numeric/chains.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace mixinfer {
namespace {

/// Equal draws share the lowest of their ranks.
Matrix ranks_of(const Matrix& draws) {
  std::vector<std::pair<double, Index>> sorted(draws.size());
  for (Index i = 0; i < draws.size(); ++i) sorted[i] = {draws.data()[i], i};
  std::sort(sorted.begin(), sorted.end());
  Matrix ranks(draws.rows(), draws.cols());
  for (Index i = 0, rank = 0; i < draws.size(); ++i) {
    if (sorted[i].first != sorted[rank].first) rank = i;
    ranks.data()[sorted[i].second] = static_cast<double>(rank);
  }
  return ranks;
}

}  // namespace

ChainDiagnostics diagnose_chains(const Matrix& chains) {
  const Index length = chains.cols() / 2;
  const Index count = 2 * chains.rows();
  const Matrix ranks = ranks_of(chains.rightCols(2 * length));
  Matrix halves = Matrix::Map(ranks.data(), count, length);
  const Vector means = halves.rowwise().mean();
  halves.colwise() -= means;
  const auto autocovariance = [&](Index lag) {
    return halves.leftCols(length - lag).cwiseProduct(halves.rightCols(length - lag)).sum() /
           halves.size();
  };
  const double within = autocovariance(0);
  const double total = within + (means.array() - means.mean()).square().sum() / (count - 1);
  if (!(within > 0)) return {0, kInfinity};
  const auto correlation = [&](Index lag) { return 1 - (within - autocovariance(lag)) / total; };
  double time = -1;
  double pair = kInfinity;
  for (Index lag = 0; lag + 1 < length; lag += 2) {
    pair = std::min(pair, correlation(lag) + correlation(lag + 1));
    if (pair <= 0) break;
    time += 2 * pair;
  }
  return {halves.size() / std::max(time, 1.0), std::sqrt(total / within)};
}

}  // namespace mixinfer
