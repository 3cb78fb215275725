// Posterior modes, for the Laplace criterion and for predictions. A mode is taken in log-ratio
// coordinates, where a Dirichlet prior adds its parameter to each count.

#include <cmath>
#include <numbers>

#include "counts/fitting/climber.hpp"
#include "counts/fitting/essentials.hpp"
#include "counts/questions/criteria.hpp"
#include "numeric/elementary.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// Each alpha of a Dirichlet is Gamma(shape, rate). So the probabilities are Dirichlet(shape), and
/// the precision (1 - rho^2) / rho^2 is Gamma(categories * shape, rate). With a rate of 0, rho is
/// only kept from 1.
struct Prior {
  double shape = 0;
  double rate = 0;
};

constexpr Prior kHolmesHarrisQuince{.shape = 0.1, .rate = 0.1};

double sum_of_logs(const VectorView& values) {
  return vectorized([x = values.data(), size = values.size()] {
    double sum = 0;
    MIXINFER_SIMD_SUM(sum)
    for (Index i = 0; i < size; ++i) sum += simd::log(x[i]);
    return sum;
  });
}

/// A likelihood times a prior, less the prior's constant factor.
class Posterior final : public Likelihood {
 public:
  Posterior(const ModelKind& kind, const Table& table, Prior prior)
      : Likelihood(table), data_(kind.likelihood(table)), prior_(prior) {}

  void evaluate(const Layout& layout, const Vector& parameters, Evaluation& out,
                const Execution& execution) const override {
    data_->evaluate(layout, parameters, out, execution);
    for (const Block& block : layout.blocks()) {
      if (block.field.kind == FieldKind::weight) continue;
      const double log_prior = block.field.kind == FieldKind::root
                                   ? add_prior_of_rho(block.offset, parameters, out)
                                   : add_pseudo_counts(block, parameters, out);
      out.loglik += log_prior;
      out.magnitude += std::abs(log_prior);
    }
  }

  void add_complete_information(const Layout& layout, const Vector& parameters,
                                const Evaluation& /*at*/, Curvature& out,
                                const Execution& execution) const override {
    Evaluation without_prior;
    data_->evaluate(layout, parameters, without_prior, execution);
    data_->add_complete_information(layout, parameters, without_prior, out, execution);
    for (const Block& block : layout.blocks()) {
      const auto values = block.of(parameters);
      if (block.field.kind == FieldKind::weight) continue;
      if (block.field.kind != FieldKind::root) {
        block.of(out.diagonal) += 4 * prior_.shape * values.cwiseInverse();
        continue;
      }
      out.diagonal[block.offset + 1] += 4 * precision_shape() / values[1];
      if (prior_.rate == 0) continue;
      out.diagonal[block.offset] += 8 * prior_.rate / (values[0] * values[0]);
      out.add_outer(-4 * precision_shape() / values[0], std::array{Entry{block.offset, 1}});
    }
  }

  void subtract_missing_information(const Layout& layout, const Vector& parameters, Curvature& out,
                                    const Execution& execution) const override {
    data_->subtract_missing_information(layout, parameters, out, execution);
  }
  Matrix log_joint(const Layout& layout, const Vector& parameters,
                   const Execution& execution) const override {
    return data_->log_joint(layout, parameters, execution);
  }
  ComponentScore component_score(const Layout& layout, const Vector& parameters) const override {
    return data_->component_score(layout, parameters);
  }
  double evaluation_seconds(const Layout& layout) const override {
    return data_->evaluation_seconds(layout);
  }
  double information_seconds(const Layout& layout) const override {
    return data_->information_seconds(layout) + evaluation_seconds(layout);
  }

  /// The logarithm of the constant factor that `evaluate` leaves out.
  double log_constant(const Layout& layout) const {
    const auto k = static_cast<double>(layout.categories());
    const double scale = layout.fields() > 1 ? k * prior_.shape * std::log(prior_.rate)
                                             : simd::log_gamma(k * prior_.shape);
    return static_cast<double>(layout.components()) * (scale - k * simd::log_gamma(prior_.shape));
  }

  /// The mode that lies uphill of `start`.
  Point mode(const Model& start, const Execution& execution) const {
    const Surface surface{*this, start.layout(), execution};
    Climber climber;
    const bool converged = climber.climb(surface, interior(start, execution), {.tolerance = 1e-8});
    require<NotConverged>(converged, "the search for the posterior mode did not converge");
    return climber.point();
  }

 private:
  double precision_shape() const {
    return prior_.shape * (prior_.rate > 0 ? static_cast<double>(table().columns) : 1);
  }

  double add_pseudo_counts(const Block& block, const Vector& parameters, Evaluation& out) const {
    const auto values = block.of(parameters).array();
    auto metric = block.of(out.metric).array();
    auto em = block.of(out.em).array();
    em = em / std::max(em.sum(), kFloor) * ((metric * values).sum() / 4) + prior_.shape;
    block.of(out.gradient).array() += prior_.shape / values;
    metric = (metric + 4 * prior_.shape * static_cast<double>(block.size))
                 .max(2 * prior_.shape / values);
    return prior_.shape * sum_of_logs(block.of(parameters));
  }

  double add_prior_of_rho(Index at, const Vector& parameters, Evaluation& out) const {
    const double square = parameters[at];
    const double rest = parameters[at + 1];
    const double shape = precision_shape();
    out.em.segment(at, 2) = parameters.segment(at, 2);
    out.gradient[at + 1] += shape / rest;
    out.metric[at + 1] += 4 * shape;
    if (prior_.rate == 0) return shape * std::log(rest);
    out.gradient[at] += (prior_.rate / square - shape) / square;
    out.metric[at] += 4 * prior_.rate / (square * square);
    return shape * std::log(rest / square) - prior_.rate * rest / square;
  }

  /// `start` moved off the boundary, by about as much as the prior will move it.
  Vector interior(const Model& start, const Execution& execution) const {
    constexpr double kMargin = 1e-3;
    Vector parameters = floored(start.parameters());
    Evaluation at;
    data_->evaluate(start.layout(), parameters, at, execution);
    for (const Block& block : start.layout().blocks()) {
      auto values = block.of(parameters);
      if (block.field.kind == FieldKind::root) {
        values[0] = std::clamp(values[0], prior_.rate > 0 ? kMargin : 0, 1 - kMargin);
        values[1] = 1 - values[0];
      } else if (block.field.kind != FieldKind::weight) {
        values.array() += prior_.shape / (block.of(at.metric).dot(values) / 4 + 1);
      }
    }
    return parameters;
  }

  std::unique_ptr<Likelihood> data_;
  Prior prior_;
};

/// Of the negative Hessian in log-ratio coordinates, with the memberships taken as known.
double log_determinant_at(const Point& mode, const Model& model, const Posterior& posterior,
                          const Execution& execution) {
  Curvature curvature;
  posterior.add_complete_information(model.layout(), mode.parameters, mode.evaluation, curvature,
                                     execution);
  const Information information(model, std::move(curvature), InformationMethod::observed);
  if (!information.identified(execution)) return kInfinity;
  double sum = information.log_determinant(execution);
  for (const Block& block : model.layout().blocks()) {
    const auto values = block.of(mode.parameters);
    if (block.field.kind == FieldKind::weight) {
      // The paper keeps the weights as they are, and counts all but one.
      sum += std::log(values.maxCoeff());
    } else {
      sum += 2 * sum_of_logs(values);
      if (block.field.kind == FieldKind::root) sum -= std::log(4 * values[0]);
    }
  }
  return sum;
}

}  // namespace

double laplace_criterion(const Fit& fit, const Execution& execution) {
  constexpr double kEmptyComponent = 1e-3;
  if (fit.model.weights().minCoeff() == 0) return kInfinity;
  const Essentials essentials(fit.counts.table(), execution);
  const Model start = essentials.narrow(fit.model);
  const Posterior posterior(start.kind(), essentials.table(), kHolmesHarrisQuince);
  const Point mode = posterior.mode(start, execution);
  const Model model = start.with_parameters(mode.parameters);
  if (model.weights().minCoeff() * fit.counts.clusters() < kEmptyComponent) return kInfinity;
  const auto dimension = static_cast<double>(model.layout().theta_size());
  return log_determinant_at(mode, model, posterior, execution) / 2 -
         dimension * std::log(2 * std::numbers::pi) / 2 - mode.loglik() -
         posterior.log_constant(model.layout());
}

void require_pseudo_count(double pseudo_count) {
  require(pseudo_count >= 1e-10 && pseudo_count <= 1e10,
          "pseudo_count must lie between 1e-10 and 1e10; got ", pseudo_count);
}

Model smoothed(const Fit& fit, double pseudo_count, const Execution& execution) {
  require_pseudo_count(pseudo_count);
  std::vector<Index> used;
  for (Index l = 0; l < fit.model.components(); ++l) {
    if (fit.model.weights()[l] > 0) used.push_back(l);
  }
  const Model start = fit.model.with_components(used);
  const Posterior posterior(start.kind(), fit.counts.table(), {.shape = pseudo_count});
  const Point mode = posterior.mode(start, execution);
  Vector parameters = mode.parameters;
  for (const Block& block : start.layout().blocks()) {
    if (block.field.kind == FieldKind::root && mode.is_vanishing(block.offset, 1e-6)) {
      block.of(parameters) << 0, 1;
    }
  }
  return start.with_parameters(std::move(parameters));
}

}  // namespace mixinfer
