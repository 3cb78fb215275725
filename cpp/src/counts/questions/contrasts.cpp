#include "mixinfer/counts/contrasts.hpp"

#include <algorithm>
#include <cmath>

#include "counts/questions/component_sizes.hpp"
#include "numeric/distributions.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// The weights of the components other than `component`, scaled to sum to 1.
Vector shares_outside(const Model& model, Index component) {
  Vector shares = model.weights();
  shares[component] = 0;
  return shares / shares.sum();
}

void add_largest(const Fit& fit, Index component, Index top, std::vector<Contrast>& out) {
  const Vector shares = shares_outside(fit.model, component);
  std::vector<Contrast> all;
  for (Index j = 0; j < fit.model.categories(); ++j) {
    if (fit.counts.column_totals()[j] == 0) continue;
    const auto probs = fit.model.probs().col(j);
    all.push_back({component, j, probs[component], shares.dot(probs)});
  }
  // Rounding lets two categories that mirror each other keep their order.
  const auto end = all.begin() + std::min(top, std::ssize(all));
  std::ranges::partial_sort(all, end, {}, [](const Contrast& contrast) {
    return std::pair(-std::round(1e12 * std::abs(contrast.difference())), contrast.category);
  });
  out.insert(out.end(), all.begin(), end);
}

Vector gradient_of(const Contrast& contrast, const Model& model) {
  const Layout& layout = model.layout();
  const Vector shares = shares_outside(model, contrast.component);
  Vector gradient = Vector::Zero(layout.size());
  for (Index l = 0; l < model.components(); ++l) {
    const bool own = l == contrast.component;
    layout.probs(l).of(gradient)[contrast.category] = own ? 1 : -shares[l];
    layout.weights().of(gradient)[l] =
        shares[l] / model.weights()[l] * (contrast.outside - model.probs()(l, contrast.category));
  }
  return gradient;
}

Vector variances_of(const std::vector<Contrast>& all, const Information& information,
                    const Execution& execution) {
  const Model& model = information.model();
  const Index size = model.layout().size();
  const Index count = std::ssize(all);
  // Several at a time share a pass over the factor, so long as their gradients stay small.
  const Index batch = std::clamp<Index>(200'000 / size, 1, 96);
  Vector variances(count);
  const Loop batches{(count + batch - 1) / batch, "contrasts",
                     2e-8 * static_cast<double>(size * count)};
  parallel_for(batches, execution, [&](Index b, const Execution& inner) {
    Matrix gradients(std::min(batch, count - b * batch), size);
    for (Index i = 0; i < gradients.rows(); ++i) {
      gradients.row(i) = gradient_of(all[b * batch + i], model);
    }
    variances.segment(b * batch, gradients.rows()) = information.variances_along(gradients, inner);
  });
  return variances;
}

}  // namespace

std::vector<Contrast> contrasts(const Fit& fit, const Information& information,
                                const ContrastOptions& options, const Execution& execution) {
  const Model& model = fit.model;
  require(model.components() > 1, "a fit of one component has no groups to tell apart");
  require(options.top >= 1, "top must be at least 1; got ", options.top);
  require_level(options.level);
  require(information.model().parameters().size() == model.parameters().size() &&
              information.model().parameters() == model.parameters(),
          "the information is not that of this fit");
  require<NotIdentified>(information.identified(execution),
                         "the model is not identified; use fewer components");
  std::vector<Contrast> result;
  for (Index l = 0; l < model.components(); ++l) add_largest(fit, l, options.top, result);

  // Two components mirror each other, and so do two categories.
  const auto distinct = [](Index count) { return static_cast<double>(count == 2 ? 1 : count); };
  const double tests = distinct(model.components()) * distinct(fit.counts.used_categories());
  const double z_each = -normal_quantile((1 - options.level) / 2);
  const double z_all = -normal_quantile((1 - options.level) / 2 / tests);
  const Vector trials = ComponentSizes(fit, execution).effective_trials;
  const Vector variances = variances_of(result, information, execution);
  for (Index i = 0; i < variances.size(); ++i) {
    Contrast& contrast = result[i];
    // The variance of the difference if each component had seen one more trial.
    Vector parts = shares_outside(model, contrast.component);
    parts[contrast.component] = 1;
    const double one_trial = parts.cwiseQuotient(trials).squaredNorm();
    const auto reach = [&](double z) {
      return z * std::sqrt(variances[i] + z * z / 2 * one_trial);
    };
    const double difference = contrast.difference();
    contrast.standard_error = std::sqrt(variances[i]);
    contrast.interval = {std::max(difference - reach(z_each), -1.0),
                         std::min(difference + reach(z_each), 1.0)};
    contrast.clear = std::abs(difference) > reach(z_all);
  }
  return result;
}

}  // namespace mixinfer
