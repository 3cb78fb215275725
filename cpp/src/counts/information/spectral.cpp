#include "counts/information/spectral.hpp"

#include <cmath>

#include "counts/information/routes.hpp"
#include "counts/model_kind.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

/// One member's complete-data score in root coordinates: scale * (X + m offset) for its
/// probabilities, where X = x - m centre, and a constant for its weight.
struct Score {
  Score(const Model& model, Index component, const Vector& centre)
      : first(model.layout().probs(component).offset),
        weight_index(model.layout().weights().offset + component),
        weight(2 / std::sqrt(model.weights()[component])) {
    const auto probs = model.layout().probs(component).of(model.parameters());
    offset = centre - probs;
    scale = (probs.array() > 0).select(2 * floored(probs).cwiseSqrt().cwiseInverse(), 0);
  }

  Index first;
  Index weight_index;
  double weight;
  Vector offset;
  Vector scale;
};

/// The sum of X X'.
Matrix central_moment(const PairMoments& moments, const Vector& centre) {
  const Index k = centre.size();
  const double trials = moments.sizes[1];
  const auto mean = moments.counts.row(k);
  Matrix result = zeros(k, k);
  for (Index i = 0; i < k; ++i) {
    const double expected = trials * centre[i] + mean[i];
    for (Index j = 0; j <= i; ++j) {
      result(i, j) = moments.counts(i, j) - expected * centre[j] - centre[i] * mean[j];
    }
    result(i, i) += expected;
  }
  mirror_lower(result);
  return result;
}

/// Adds sign times the sum of a b'.
void add_score_product(const Score& a, const Score& b, double sign, const PairMoments& moments,
                       const Matrix& central, Matrix& out) {
  const Index k = central.rows();
  const auto mean = moments.counts.row(k).transpose();
  const auto sized_mean = moments.counts.row(k + 1).transpose();
  for (Index i = 0; i < k; ++i) {
    const double with_offset = sized_mean[i] + moments.sizes[2] * a.offset[i];
    out.row(a.first + i).segment(b.first, k).transpose() +=
        (sign * a.scale[i]) *
        b.scale.cwiseProduct(central.row(i).transpose() + a.offset[i] * sized_mean +
                             with_offset * b.offset);
  }
  out.col(b.weight_index).segment(a.first, k) +=
      sign * b.weight * a.scale.cwiseProduct(mean + moments.sizes[1] * a.offset);
  out.row(a.weight_index).segment(b.first, k).transpose() +=
      sign * a.weight * b.scale.cwiseProduct(mean + moments.sizes[1] * b.offset);
  out(a.weight_index, b.weight_index) += sign * a.weight * b.weight * moments.sizes[0];
}

/// Subtracts, for each pair of members, the sum of (a - b)(a - b)'.
void subtract_missing(const Model& model, const Blend& blend, const SubsetMoments& moments,
                      Matrix& out) {
  std::vector<Score> scores;
  scores.reserve(blend.members.size());
  for (const Index member : blend.members) scores.emplace_back(model, member, blend.centre);
  const PairMoments* pair = moments.pairs.data();
  for (Index b = 1; b < blend.size(); ++b) {
    for (Index a = 0; a < b; ++a, ++pair) {
      const Matrix central = central_moment(*pair, blend.centre);
      for (const Index row : {a, b}) {
        for (const Index column : {a, b}) {
          add_score_product(scores[row], scores[column], row == column ? -1 : 1, *pair, central,
                            out);
        }
      }
    }
  }
}

}  // namespace

Information spectral_information(const Model& model, const ClusterSizes& sizes,
                                 const SpectralPlan& plan, const Execution& execution) {
  Curvature curvature{complete_information(model, sizes)};
  if (!plan.terms.empty()) curvature.dense = zeros(model.layout().size(), model.layout().size());
  double error = plan.error + 4 * kEpsilon;
  double done = 0;
  for (const SubsetTerm& term : plan.terms) {
    const auto monitor = [&](const Progress& part) {
      const double share = part.total > 0 ? part.done / part.total : 0;
      return execution.monitor({"spectral sum", done + share * term.seconds, plan.seconds});
    };
    Execution inner{execution.threads};
    if (execution.monitor) inner.monitor = monitor;
    const SubsetMoments moments = sum_subset(model, sizes, term, inner);
    subtract_missing(model, term.blend, moments, curvature.dense);
    error += term.error + moments.error;
    done += term.seconds;
  }
  return {model, std::move(curvature), InformationMethod::spectral, error};
}

}  // namespace mixinfer
