#include "counts/information/proposal.hpp"

#include <algorithm>

#include "counts/information/blend.hpp"
#include "counts/model_kind.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

/// Stands for log 0, and gives no NaN when it is multiplied by a count of 0.
constexpr double kLogZero = -1e100;

}  // namespace

Proposal::Proposal(const Model& model, const ClusterSizes& sizes)
    : sizes_(sizes),
      weights_(model.weights()),
      coefficients_(model.categories(), 2 * model.components()),
      draw_size_(Vector::Ones(1)) {
  const Index s = model.components();
  const auto probs = model.probs();
  for (Index l = 0; l < s; ++l) samplers_.emplace_back(probs.row(l).transpose());
  Vector size_shares = choose_midpoints(model);

  const double third = midpoints_.empty() ? 0.5 : 1.0 / 3;
  plain_share_ = third / static_cast<double>(s);
  forced_share_ = third / static_cast<double>((probs.array() > 0).count());
  double end = 0;
  for (Index l = 0; l < s; ++l) {
    sources_.push_back({end += plain_share_, l, -1});
    for (Index j = 0; j < model.categories(); ++j) {
      const bool occurs = probs(l, j) > 0;
      const double probability = std::max(probs(l, j), kFloor);
      if (occurs) sources_.push_back({end += forced_share_, l, j});
      coefficients_(j, l) =
          occurs ? log_ratio(probability, std::max(probs.col(j).maxCoeff(), kFloor)) : kLogZero;
      coefficients_(j, s + l) = occurs ? 1 / probability : 0;
    }
  }
  for (Index i = 0; i < std::ssize(midpoints_); ++i) {
    sources_.push_back({end += midpoints_[i].share *= third, s + i, -1});
  }
  sources_.back().end = kInfinity;

  const SampleSize sample(sizes);
  size_importance_.resize(size_shares.size());
  for (Index i = 0; i < size_shares.size(); ++i) {
    size_importance_[i] = sizes[i].clusters / sample.clusters;
    size_shares[i] += size_importance_[i] +
                      sizes[i].clusters * static_cast<double>(sizes[i].trials) / sample.trials;
  }
  draw_size_ = AliasTable(size_shares);
  size_importance_.array() *= size_shares.sum() / size_shares.array();
}

Vector Proposal::choose_midpoints(const Model& model) {
  constexpr double kLeastOverlap = 1e-18;
  const SampleSize sample(sizes_);
  Vector by_size = Vector::Zero(std::ssize(sizes_));
  Vector masses(by_size.size());
  for (Index b = 0; b < model.components(); ++b) {
    for (Index a = 0; a < b; ++a) {
      if (weights_[a] == 0 || weights_[b] == 0) continue;
      const Blend blend(model, {a, b});
      Mismatch mismatch(model, a, blend.centre.data());
      mismatch.include({model, b, blend.centre.data()});
      for (Index i = 0; i < masses.size(); ++i) masses[i] = blend.mass(sizes_[i]) / sample.clusters;
      const double overlap =
          std::min(1.0, masses.sum() * std::max(mismatch.ratio, mismatch.weight));
      if (!(overlap > kLeastOverlap)) continue;
      confusion_ += overlap;
      by_size += masses / masses.sum() * overlap;
      midpoints_.push_back({a, b, blend.log_overlap, std::sqrt(overlap)});
      samplers_.emplace_back(blend.centre);
    }
  }
  double total = 0;
  for (const Midpoint& midpoint : midpoints_) total += midpoint.share;
  for (Midpoint& midpoint : midpoints_) midpoint.share /= total;
  return total > 0 ? by_size / by_size.sum() : by_size;
}

Proposal::Draws Proposal::draw(Index rows, double first, double spacing, Rng& rng) const {
  IntMatrix counts = IntMatrix::Zero(rows, coefficients_.rows());
  Draws draws{{}, Vector(rows), Matrix(rows, weights_.size()), Vector(rows)};
  auto source = sources_.begin();
  for (Index i = 0; i < rows; ++i) {
    while (source->end <= first + spacing * static_cast<double>(i)) ++source;
    const Index size = draw_size_(rng);
    std::int64_t trials = sizes_[size].trials;
    draws.trials[i] = static_cast<double>(trials);
    draws.importance[i] = size_importance_[size];
    if (source->category >= 0) {
      counts(i, source->category) = 1;
      --trials;
    }
    samplers_[source->sampler](trials, rng, &counts(i, 0));
  }
  draws.counts = counts.cast<double>();
  weigh(draws);
  return draws;
}

// Every probability is taken over that of the likeliest component.
void Proposal::weigh(Draws& draws) const {
  const Index s = weights_.size();
  Matrix sums = product(draws.counts, coefficients_);
  for (Index i = 0; i < sums.rows(); ++i) {
    sums.row(i).head(s).array() -= sums.row(i).head(s).maxCoeff();
    const double* logs = &sums(i, 0);
    double* ratios = &draws.ratios(i, 0);
    const double trials = draws.trials[i];
    const double proposed = vectorized([&] {
      double sum = 0;
      MIXINFER_SIMD_SUM(sum)
      for (Index l = 0; l < s; ++l) {
        ratios[l] = simd::exp(logs[l]);
        sum += ratios[l] * (plain_share_ + forced_share_ * logs[s + l] / trials);
      }
      const Midpoint* pairs = midpoints_.data();
      const Index count = std::ssize(midpoints_);
      MIXINFER_SIMD_SUM(sum)
      for (Index p = 0; p < count; ++p) {
        const double mean = (logs[pairs[p].a] + logs[pairs[p].b]) / 2;
        sum += pairs[p].share * simd::exp(mean - trials * pairs[p].log_overlap);
      }
      return sum;
    });
    const double modelled = draws.ratios.row(i).dot(weights_);
    draws.importance[i] *= modelled / proposed;
    draws.ratios.row(i) *= modelled > kFloor * kFloor ? 1 / modelled : 0;
  }
}

}  // namespace mixinfer
