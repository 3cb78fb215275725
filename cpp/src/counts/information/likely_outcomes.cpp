#include "counts/information/likely_outcomes.hpp"

#include <algorithm>
#include <cmath>

namespace mixinfer {
namespace {

/// By Bernstein's inequality, a count is this far above or below its mean with a chance under
/// exp(-depth).
double reach_of(double depth, double variance) {
  return depth / 3 + std::sqrt(depth * (depth / 9 + 2 * variance));
}

}  // namespace

// Beside its own diagonal entry, the squared score of a probability is at most (2 m / p)^2 / w, and
// that of a weight 1e10 / w.
Tails::Tails(const MatrixView& probs, double least_weight, const ClusterSizes& sizes)
    : probs_(probs), lines_(probs.array().log()) {
  constexpr double kUnseen = 1e-22;
  const Index inner = probs.cols() - 2;
  const Vector merged = probs.col(inner) + probs.col(inner + 1);
  lines_.col(inner) = merged.array().log();
  lines_.col(inner + 1) = probs.col(inner).cwiseQuotient(merged);
  const std::int64_t trials = sizes.back().trials;
  const double score = std::max(2 * static_cast<double>(trials) / probs.minCoeff(), 1e5);
  depth_ = 2 * std::log(score) - std::log(least_weight) +
           std::log(2 * outcome_count(trials, inner + 1) / kUnseen);
}

// The outcomes lie in a box round each component, and in one round them all.
double Tails::work(std::int64_t trials) const {
  constexpr double kPerLine = 8;
  const auto m = static_cast<double>(trials);
  const Index k = probs_.cols();
  Matrix reaches = probs_.unaryExpr([&](double p) { return reach_of(depth_, m * p * (1 - p)); });
  const Matrix low = (m * probs_ - reaches).cwiseMax(0.0);
  const Matrix high = (m * probs_ + reaches).cwiseMin(m).array() + 1;
  const auto box = [](const auto& widths) { return widths.prod() / widths.maxCoeff(); };
  double apart = 0;
  for (Index l = 0; l < probs_.rows(); ++l) apart += box(high.row(l) - low.row(l));
  const double together = box(high.colwise().maxCoeff() - low.colwise().minCoeff());
  return std::min(outcome_count(trials, k),
                  std::min(apart, together) + kPerLine * outcome_count(trials, k - 1));
}

// Under each component, a line is its own probability times a binomial.
std::pair<Index, Index> Tails::split_line(const OutcomeCursor& cursor) const {
  const double* table = log_factorials();
  const Index inner = lines_.cols() - 2;
  const std::int64_t* counts = cursor.counts();
  const std::int64_t rest = counts[inner] + counts[inner + 1];
  double shared = depth_ + log_factorial(table, cursor.size().trials) - log_factorial(table, rest);
  for (Index j = 0; j < inner; ++j) shared -= log_factorial(table, counts[j]);
  const auto length = static_cast<double>(cursor.line_length());
  double from = length;
  double to = 0;
  for (const auto& own : lines_.rowwise()) {
    double depth = shared + static_cast<double>(rest) * own[inner];
    for (Index j = 0; j < inner; ++j) depth += static_cast<double>(counts[j]) * own[j];
    if (depth < 0) continue;
    const double mean = static_cast<double>(rest) * own[inner + 1];
    const double variance = mean * (1 - own[inner + 1]);
    const double reach = reach_of(depth, variance);
    const double centre = mean - static_cast<double>(counts[inner]);
    if (centre + reach < 0) continue;
    from = std::min(from, std::max(0.0, centre - reach));
    to = std::max(to, std::min(length, centre + reach + 1));
  }
  const auto skipped = static_cast<Index>(from);
  return {skipped, std::max<Index>(0, static_cast<Index>(to) - skipped)};
}

}  // namespace mixinfer
