#include "counts/information/blend.hpp"

#include <algorithm>
#include <cmath>

#include "counts/information/routes.hpp"
#include "counts/model_kind.hpp"

namespace mixinfer {

// With m near 1e9, an error of one rounding in log_overlap would show in the seventh digit. So each
// quantity is formed from differences between the members, and is accurate beside those.
Blend::Blend(const Model& model, std::vector<Index> components, std::vector<double> exponents)
    : members(std::move(components)),
      shares(std::move(exponents)),
      centre(model.probs().row(members.back())),
      log_ratios(size() - 1, model.categories()) {
  if (shares.empty()) shares.assign(size(), 1 / static_cast<double>(size()));
  const Index k = model.categories();
  const auto probs = [&](Index l) { return model.parameters().data() + members[l] * k; };
  for (Index l = 0; l < size(); ++l) {
    log_weight += shares[l] * std::log(model.weights()[members[l]]);
    centre = (model.probs().row(members[l]).transpose().array() > 0).select(centre, 0);
  }

  Vector exponent = Vector::Zero(k);
  double* mean = exponent.data();
  double* blended = centre.data();
  const double* last = probs(size() - 1);
  double change = 0;
  vectorized([&] {
    for (Index l = 0; l < size() - 1; ++l) {
      const double* own = probs(l);
      double* ratios = &log_ratios(l, 0);
      const double share = shares[l];
      double excess = 0;  // each sums to 1 only after rounding
      MIXINFER_SIMD_SUM(excess)
      for (Index j = 0; j < k; ++j) excess += own[j] - last[j];
      MIXINFER_SIMD
      for (Index j = 0; j < k; ++j) {
        const double ratio =
            log_ratio(own[j] > kFloor ? own[j] : kFloor, last[j] > kFloor ? last[j] : kFloor);
        ratios[j] = blended[j] > 0 ? ratio - excess : 0;
        mean[j] += share * ratios[j];
      }
    }
    double sum = 0;
    MIXINFER_SIMD_SUM(sum)
    for (Index j = 0; j < k; ++j) {
      const double base = last[j] > kFloor ? last[j] : kFloor;
      sum += blended[j] > 0 ? base * simd::expm1(mean[j]) : -base;
      blended[j] = blended[j] > 0 ? base * simd::exp(mean[j]) : 0;
    }
    change = sum;
  });
  const double overlap = centre.sum();
  log_overlap = overlap > 0.5 ? std::log1p(change) : std::log(overlap);
  if (overlap > 0) centre /= overlap;
}

double Blend::mass(const SizeClass& size) const {
  return size.clusters * std::exp(log_weight + static_cast<double>(size.trials) * log_overlap);
}

Mismatch::Mismatch(const Model& model, Index component, const double* probabilities)
    : weight(1 / model.weights()[component]) {
  const double* own = model.parameters().data() + model.layout().probs(component).offset;
  for (Index j = 0; j < model.categories(); ++j) {
    if (own[j] == 0) continue;
    const double scale = weight / std::max(own[j], kFloor);
    ratio = std::max(ratio, scale * probabilities[j]);
    distance += scale * (probabilities[j] - own[j]) * (probabilities[j] - own[j]);
  }
}

void Mismatch::include(const Mismatch& other) {
  ratio = std::max(ratio, other.ratio);
  distance = std::max(distance, other.distance);
  weight = std::max(weight, other.weight);
}

}  // namespace mixinfer
