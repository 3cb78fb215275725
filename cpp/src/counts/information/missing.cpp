// With memberships t and component scores u, a row's missing information has the blocks
// t_a (1 - t_a) u_a u_a' on its diagonal and -t_a t_b u_a u_b' elsewhere. They are summed apart, so
// that nothing cancels where one membership is nearly 1.
#include "counts/information/missing.hpp"

#include <algorithm>

#include "counts/information/outer_sum.hpp"

namespace mixinfer {
namespace {

/// A term this small beside the complete-data information is lost to rounding anyway.
constexpr double kLostTerm = 1e-15;

/// The parameters renumbered component by component, each ending with its weight.
struct ComponentOrder {
  explicit ComponentOrder(const Layout& layout)
      : width(layout.size() / layout.components()), places(layout.size()) {
    for (Index l = 0; l < layout.components(); ++l) {
      for (Index f = 0; f < layout.fields(); ++f) {
        const Block& block = layout.block(f, l);
        for (Index j = 0; j < block.size; ++j) parameters.push_back(block.offset + j);
      }
      parameters.push_back(layout.weights().offset + l);
    }
    for (Index i = 0; i < layout.size(); ++i) places[parameters[i]] = i % width;
  }

  Index width;
  std::vector<Index> parameters;
  /// Of each parameter, within its component.
  std::vector<Index> places;
};

}  // namespace

void subtract_dense_missing_information(const Likelihood& likelihood, const Layout& layout,
                                        const Vector& parameters, Curvature& out,
                                        const Execution& execution) {
  Matrix memberships = likelihood.log_joint(layout, parameters, execution);
  normalize_log_joint(memberships);
  const ComponentScore score_of = likelihood.component_score(layout, parameters);
  const ComponentOrder order(layout);
  const Vector slopes = 2 * parameters.cwiseSqrt();
  const Vector scales = floored(out.diagonal).cwiseInverse();
  const Index s = layout.components();

  OuterSum between(layout.size());
  std::vector<OuterSum> within(s, OuterSum(order.width));
  std::vector<SparseVector> scores(s);
  Vector lengths(s);
  SparseVector mean;
  for (Index i = 0; i < memberships.rows(); ++i) {
    if (i % 16 == 15) execution.checkpoint();
    const double frequency = likelihood.table().frequency[i];
    auto shares = memberships.row(i);
    Index top = 0;
    shares.maxCoeff(&top);
    lengths.setZero();
    for (Index l = 0; l < s; ++l) {
      if (shares[l] == 0) continue;
      score_of(i, l, scores[l]);
      for (Entry& entry : scores[l]) {
        entry.value *= slopes[entry.index];
        lengths[l] += entry.value * entry.value * scales[entry.index];
        entry.index = order.places[entry.index];
      }
    }
    double doubt = 0;
    for (Index l = 0; l < s; ++l) {
      if (l == top) continue;
      if (frequency * shares[l] * (lengths[l] + lengths[top]) < kLostTerm) shares[l] = 0;
      doubt += shares[l];
    }
    if (doubt == 0) continue;

    mean.clear();
    for (Index l = 0; l < s; ++l) {
      if (shares[l] == 0) continue;
      within[l].add(frequency * shares[l] * (l == top ? doubt : 1 - shares[l]), scores[l]);
      for (const Entry& entry : scores[l]) {
        mean.push_back({l * order.width + entry.index, shares[l] * entry.value});
      }
    }
    between.add(frequency, mean);
  }

  Matrix& change = between.finish();
  for (Index l = 0; l < s; ++l) {
    change.block(l * order.width, l * order.width, order.width, order.width) = -within[l].finish();
  }
  out.dense(order.parameters, order.parameters) += change;
}

}  // namespace mixinfer
