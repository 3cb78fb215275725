#include <cmath>

#include "counts/information/routes.hpp"
#include "counts/model_kind.hpp"
#include "numeric/elementary.hpp"
#include "numeric/product.hpp"

namespace mixinfer {

double outcome_count(const Model& model, const ClusterSizes& sizes) {
  double total = 0;
  for (const SizeClass& size : sizes) {
    double count = 1;
    for (Index j = 1; j < model.categories(); ++j) {
      count *= static_cast<double>(size.trials + j) / static_cast<double>(j);
    }
    total += count;
  }
  return total;
}

Information enumerated_information(const Model& model, const ClusterSizes& sizes,
                                   const Execution& execution) {
  const Index s = model.components();
  const Index k = model.categories();
  const Vector values = floored(model.parameters());
  const Vector logs = values.array().log();
  Matrix sum = Matrix::Zero(values.size(), values.size());
  Matrix score(1, values.size());
  Vector share(s);
  for (const SizeClass& size : sizes) {
    const auto m = static_cast<double>(size.trials);
    Vector x = Vector::Zero(k);
    x[0] = m;
    while (true) {
      execution.checkpoint();
      double coefficient = simd::log_gamma(m + 1);
      for (const double count : x) coefficient -= simd::log_gamma(count + 1);
      for (Index l = 0; l < s; ++l) share[l] = logs[s * k + l] + logs.segment(l * k, k).dot(x);
      const double top = share.maxCoeff();
      share = (share.array() - top).exp();
      const double scale = 2 * std::sqrt(size.clusters * share.sum() * std::exp(top + coefficient));
      share /= share.sum();
      for (Index l = 0; l < s; ++l) {
        for (Index i = l * k; i < (l + 1) * k; ++i) {
          score(0, i) = scale * share[l] * (x[i - l * k] - m * values[i]) / std::sqrt(values[i]);
        }
        score(0, s * k + l) = scale * (share[l] - values[s * k + l]) / std::sqrt(values[s * k + l]);
      }
      add_cross_product(score, score, sum);
      Index j = 0;
      while (j < k - 1 && x[j] == 0) ++j;
      if (j == k - 1) break;
      const double rest = x[j] - 1;
      x[j] = 0;
      x[0] = rest;
      x[j + 1] += 1;
    }
  }
  Vector diagonal = complete_information(model, sizes);
  sum.diagonal() -= diagonal;
  return {model, {std::move(diagonal), std::move(sum)}, InformationMethod::enumerate};
}

}  // namespace mixinfer
