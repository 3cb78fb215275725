#include "counts/inference/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "counts/model_kind.hpp"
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

Information usual_information(const Model& model, const Counts& counts,
                              const Execution& execution) {
  return model.kind().has_expected_information(model, counts.sizes())
             ? model.information(counts.sizes(), {}, execution)
             : model.observed_information(counts, execution);
}

NullTest::NullTest(Statistic statistic, Model null, const ClusterSizes& sizes,
                   const Execution& execution)
    : statistic_(statistic),
      null_(std::move(null)),
      theta_(null_.theta()),
      degrees_(statistic == Statistic::score ? free_dimensions(null_) : tested_dimensions(null_)) {
  if (statistic != Statistic::score || !null_.kind().has_expected_information(null_, sizes)) return;
  at_null_ = null_.information(sizes, {}, execution);
  require<NotIdentified>(at_null_->identified(execution),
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
  const Information information =
      statistic_ == Statistic::wald ? usual_information(model, fit.counts, execution)
      : statistic_ == Statistic::wald_observed
          ? model.observed_information(fit.counts, execution)
          : model.information(fit.counts.sizes(), {InformationMethod::approximate}, execution);
  return information.quadratic_form(model.theta() - theta_);
}

double NullTest::score(const Counts& counts, const Execution& execution) const {
  if (null_.parameters().minCoeff() == 0 && null_.loglik(counts, execution) == -kInfinity) {
    return kInfinity;
  }
  const Information information =
      at_null_ ? *at_null_ : null_.observed_information(counts, execution);
  if (!information.identified(execution)) return kNaN;
  Evaluation at;
  null_.kind()
      .likelihood(counts.table())
      ->evaluate(null_.layout(), floored(null_.parameters()), at, execution);
  // Centring changes only the rounding error, which it lessens.
  for (const Block& block : null_.layout().blocks()) {
    block.of(at.gradient).array() -= block.of(at.gradient).dot(block.of(null_.parameters()));
  }
  return at.gradient.dot(information.solve(at.gradient, execution));
}

}  // namespace mixinfer
