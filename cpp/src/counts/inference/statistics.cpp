#include "counts/inference/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "counts/model_kind.hpp"
#include "counts/resampling.hpp"
#include "numeric/distributions.hpp"
#include "numeric/require.hpp"

namespace mixinfer {

Index tested_dimensions(const Model& null) {
  const Index impossible = (null.probs().colwise().maxCoeff().array() == 0).count();
  return null.layout().theta_size() - impossible * null.components();
}

Index free_dimensions(const Model& model) {
  return (model.parameters().array() > 0).count() - std::ssize(model.layout().blocks());
}

void require_at_estimate(const Information& information, const Fit& fit) {
  const Model& model = information.model();
  require(model.layout().size() == fit.model.layout().size() &&
              model.parameters() == fit.model.parameters(),
          "the information must be that at the estimate");
}

ExpectedInformation expected_information(const Model& model, const ClusterSizes& sizes,
                                         const Execution& execution) {
  if (model.kind().has_expected_information(model, sizes)) {
    return {model.information(sizes, {}, execution)};
  }
  constexpr double kAmpleClusters = 1e5;  // for standard errors good to about half a percent
  const Population population = population_of(model, sizes, {0, kAmpleClusters}, execution);
  return {model.observed_information(population.counts, execution), population.drawn};
}

NullTest::NullTest(Statistic statistic, Model null, const ClusterSizes& sizes,
                   const Execution& execution)
    : statistic_(statistic),
      null_(std::move(null)),
      theta_(null_.theta()),
      degrees_(statistic == Statistic::score ? free_dimensions(null_) : tested_dimensions(null_)) {
  if (statistic != Statistic::score) return;
  at_null_ = expected_information(null_, sizes, execution);
  require<NotIdentified>(at_null_->information.identified(execution),
                         "the information at the null model is singular, so it has no score test; "
                         "use the likelihood-ratio test");
}

double NullTest::p_value(double statistic) const {
  if (std::isnan(statistic)) return kNaN;
  if (degrees_ == 0) return statistic < kInfinity ? 1 : 0;
  return chi_squared_survival(statistic, static_cast<double>(degrees_));
}

double NullTest::operator()(const Fit& fit, const Execution& execution) const {
  if (statistic_ == Statistic::score) return score(fit.counts, execution);
  if (statistic_ != Statistic::likelihood_ratio) return wald(fit, execution);
  return 2 * std::max(fit.loglik - null_.loglik(fit.counts, execution), 0.0);
}

double NullTest::wald(const Fit& fit, const Execution& execution) const {
  const Model& model = fit.model;
  if (model.weights().minCoeff() == 0) return kNaN;
  const ClusterSizes& sizes = fit.counts.sizes();
  const auto form = [&](const Information& information) {
    return information.quadratic_form(model.theta() - theta_);
  };
  if (statistic_ == Statistic::wald_approximate) {
    return form(model.information(sizes, {InformationMethod::approximate}, execution));
  }
  if (statistic_ == Statistic::wald && model.kind().has_expected_information(model, sizes)) {
    return form(model.information(sizes, {}, execution));
  }
  return form(model.observed_information(fit.counts, execution));
}

double NullTest::score(const Counts& counts, const Execution& execution) const {
  if (null_.parameters().minCoeff() == 0 && null_.loglik(counts, execution) == -kInfinity) {
    return kInfinity;
  }
  Evaluation at;
  null_.kind()
      .likelihood(counts.table())
      ->evaluate(null_.layout(), floored(null_.parameters()), at, execution);
  // Centring changes only the rounding error, which it lessens.
  for (const Block& block : null_.layout().blocks()) {
    block.of(at.gradient).array() -= block.of(at.gradient).dot(block.of(null_.parameters()));
  }
  return at.gradient.dot(at_null_->information.solve(at.gradient, execution));
}

}  // namespace mixinfer
