#include "counts/information/sampled_scores.hpp"

#include <algorithm>
#include <cmath>

#include "counts/model_kind.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

/// With the lesser probability, nothing cancels in a category that is rare in only one of the two.
Vector pair_centre(const Model& model, Index a, Index b) {
  return model.probs().row(a).cwiseMin(model.probs().row(b));
}

/// v_l as a function of z: scale * (x - m centre) + per_trial * m + root.
struct ScoreMap {
  ScoreMap(const Model& model, Index component, const Vector& centre, double mean_size)
      : root(model.probs().row(component).cwiseSqrt()),
        scale((root.array() > 0).select((std::sqrt(mean_size) * root).cwiseInverse(), 0)),
        per_trial(scale.cwiseProduct(centre - model.probs().row(component).transpose())) {}

  Vector root;
  Vector scale;
  Vector per_trial;
};

/// Adds `factor` times the sum of a b', given that of z z'.
void add_mapped(const ScoreMap& a, const ScoreMap& b, double factor, const Matrix& moments,
                Eigen::Ref<Matrix> out) {
  const Index k = a.root.size();
  Eigen::RowVectorXd row(k + 2);
  for (Index i = 0; i < k; ++i) {
    row = factor * (a.scale[i] * moments.row(i) + a.per_trial[i] * moments.row(k) +
                    a.root[i] * moments.row(k + 1));
    out.row(i).transpose() +=
        b.scale.cwiseProduct(row.head(k).transpose()) + row[k] * b.per_trial + row[k + 1] * b.root;
  }
}

}  // namespace

SampledScores::SampledScores(const Model& model)
    : model_(model), pairs_(model.components() * (model.components() + 1) / 2) {}

double SampledScores::seconds_per_draw(Index components, Index categories) {
  const auto s = static_cast<double>(components);
  const auto k = static_cast<double>(categories);
  return 1e-9 * s * (s + 1) / 2 * (5 + k * (0.3 + k / 48));
}

void SampledScores::add(const Proposal::Draws& draws, const Execution& execution) {
  const Index k = model_.categories();
  const Index rows = draws.counts.rows();
  draws_ += static_cast<double>(rows);
  // Scores that vanish are dropped before their products turn subnormal and slow.
  Matrix roots = draws.ratios.transpose();
  roots = (roots.array() > kFloor).select(roots.cwiseSqrt(), 0);
  const Vector root_importance = draws.importance.cwiseSqrt();
  Matrix z(rows, k + 2);
  std::vector<Index> made;
  for (Index a = 0; a < model_.components(); ++a) {
    made.clear();
    for (Index i = 0; i < rows && model_.weights()[a] > 0; ++i) {
      if (roots(a, i) > 0) made.push_back(i);
    }
    for (Index b = 0; b <= a && !made.empty(); ++b) {
      if (model_.weights()[b] == 0) continue;
      const Vector centre = pair_centre(model_, a, b);
      const Index shared = vectorized([&, middle = centre.data()] {
        Index count = 0;
        for (const Index i : made) {
          const double size = root_importance[i] * roots(a, i) * roots(b, i);
          if (!(size > kFloor)) continue;
          const double* x = &draws.counts(i, 0);
          const double trials = draws.trials[i];
          double* row = &z(count++, 0);
          MIXINFER_SIMD
          for (Index j = 0; j < k; ++j) row[j] = size * (x[j] - trials * middle[j]);
          row[k] = size * trials;
          row[k + 1] = size;
        }
        return count;
      });
      if (shared == 0) continue;
      execution.checkpoint();
      Matrix& sum = pairs_[a * (a + 1) / 2 + b];
      if (sum.size() == 0) sum = zeros(k + 2, k + 2);
      add_lower_cross_product(z.topRows(shared), z.topRows(shared), sum);
    }
  }
}

// The memberships sum to 1, so a component's pairs add up to its complete-data information.
SampledScores::Means SampledScores::means(std::span<const SampledScores* const> parts,
                                          double mean_size, const Execution& execution) {
  const Model& model = parts[0]->model_;
  const Index k = model.categories();
  const Index s = model.components();
  Means result{zeros(s * k, s * k), std::vector<Matrix>(s, Matrix::Zero(k, k))};
  double draws = 0;
  for (const SampledScores* part : parts) draws += part->draws_;
  Matrix moments(k + 2, k + 2);
  for (Index a = 0, pair = 0; a < s; ++a) {
    for (Index b = 0; b <= a; ++b, ++pair) {
      execution.checkpoint();
      moments.setZero();
      for (const SampledScores* part : parts) {
        if (part->pairs_[pair].size() > 0) moments += part->pairs_[pair];
      }
      if (moments(k + 1, k + 1) == 0) continue;
      mirror_lower(moments);
      const Vector centre = pair_centre(model, a, b);
      const ScoreMap of_a(model, a, centre, mean_size);
      const ScoreMap of_b(model, b, centre, mean_size);
      const double weight_a = model.weights()[a] / draws;
      const double weight_b = model.weights()[b] / draws;
      add_mapped(of_a, of_b, std::sqrt(weight_a * weight_b), moments,
                 result.observed.block(a * k, b * k, k, k));
      add_mapped(of_a, of_a, weight_b, moments, result.complete[a]);
      if (b < a) add_mapped(of_b, of_b, weight_a, moments, result.complete[b]);
    }
  }
  mirror_lower(result.observed);
  return result;
}

// One variate serves a whole draw, so that components which nearly coincide stay alike.
void thin_faint_ratios(Proposal::Draws& draws, double faint, Rng& rng) {
  for (Index i = 0; i < draws.ratios.rows(); ++i) {
    const double cut = faint * rng.uniform();
    for (Index l = 0; l < draws.ratios.cols(); ++l) {
      // A small ratio still matters beside the long score of a rare category.
      const double reach = std::max(1.0, draws.importance[i] * draws.lengths(i, l));
      double& ratio = draws.ratios(i, l);
      ratio = ratio * reach > cut ? std::max(ratio, faint / reach) : 0;
    }
  }
}

}  // namespace mixinfer
