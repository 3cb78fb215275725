// The information of a sample of random-clumped clusters. Those large enough to show their leader
// take the limit, with a bound on its error; the others are integrated.
#include <algorithm>
#include <array>

#include "counts/models/clumped.hpp"
#include "counts/models/clumped_integrals.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

using clumped::Limit;
using clumped::Sizes;
using clumped::trials_of;

/// The default is the first tolerance that is met within its time, or else the last. There a fit
/// uses the observed information.
struct Aim {
  double tolerance;
  double seconds;
};
constexpr std::array kAims{Aim{1e-10, 0.3}, Aim{1e-6, 1}, Aim{1e-4, 2}};
/// Bounds what the limit overstates, beside its own diagonal. Two leaders are confused with a
/// chance below the Bhattacharyya coefficient of their trials, to the power m.
class Confusion {
 public:
  Confusion(const Vector& probs, Dispersion dispersion) : roots_(probs.cwiseSqrt()) {
    const double rho = dispersion.rho();
    const double q = dispersion.one_less_rho();
    const Eigen::ArrayXd unled = q * probs;
    const Eigen::ArrayXd distance =
        rho * rho / (2 * ((unled + rho).sqrt() + unled.sqrt()).square());
    // Each category is closest to the commonest of the others.
    Index top = 0;
    const double least = distance.minCoeff(&top);
    Eigen::ArrayXd nearest = distance + least;
    nearest[top] = 1;
    nearest[top] = nearest.minCoeff();
    log_overlaps_ = (-nearest).max(4 * kEpsilon - 1).log1p();
    const double per_trial = Limit(probs, dispersion, {{{1, 1}}}).rho.own / dispersion.rest;
    rho_range_ = 1 / (q * q * rho * rho * per_trial);
  }

  double bound(double m) const {
    const Eigen::ArrayXd overlaps = (m * log_overlaps_).exp() * roots_.sum() / 2;
    return std::max(m * m * (overlaps / roots_).maxCoeff(),
                    m * rho_range_ * (overlaps * roots_).sum());
  }

 private:
  Eigen::ArrayXd roots_;
  Eigen::ArrayXd log_overlaps_;
  double rho_range_;
};

/// The categories that can occur, and the sizes by the route that they take.
struct Plan {
  Plan(const Model& model, Sizes sizes, double aim)
      : tolerance(aim), dispersion(model.layout(), floored(model.parameters())) {
    for (Index j = 0; j < model.categories(); ++j) {
      if (model.probs()(0, j) > 0) possible.push_back(j);
    }
    probs = floored(model.probs()(0, possible).transpose());
    single = sizes.first(sizes.front().trials == 1 ? 1 : 0);
    large = sizes.subspan(single.size());
    if (possible.size() == 1) return;
    const Confusion confusion(probs, dispersion);
    const auto first_large = std::ranges::partition_point(large, [&](const SizeClass& size) {
      return confusion.bound(trials_of(size)) > tolerance / 2;
    });
    integrated = {large.begin(), first_large};
    large = large.subspan(integrated.size());
    if (!large.empty()) error = confusion.bound(trials_of(large.front()));
  }

  clumped::Integrand integrand() const { return {probs, dispersion, tolerance}; }
  double seconds() const { return clumped::integral_seconds(integrand(), integrated); }

  double tolerance;
  Dispersion dispersion;
  std::vector<Index> possible;
  Vector probs;
  /// One trial is a plain draw from the probabilities, and says nothing of rho.
  Sizes single;
  Sizes integrated;
  Sizes large;
  double error = 0;
};

Plan default_plan(const Model& model, Sizes sizes) {
  for (const Aim& aim : std::span(kAims).first(kAims.size() - 1)) {
    Plan plan(model, sizes, aim.tolerance);
    if (plan.seconds() <= aim.seconds) return plan;
  }
  return {model, sizes, kAims.back().tolerance};
}

/// Moves the integrals into `out`. Its diagonal gains that of the limit for the probabilities, but
/// the exact one for rho, which may be far smaller.
void add_integrals(const Model& model, const Plan& plan, Matrix integrals, Curvature& out) {
  const Index k = plan.probs.size();
  Vector diagonal(k + 1);
  diagonal << Limit(plan.probs, plan.dispersion, plan.integrated).diagonal,
      std::max(0.0, integrals(k, k));
  integrals.diagonal() -= diagonal;
  const Block& rho = rho_block(model.layout(), 0);
  out.diagonal(plan.possible) += diagonal.head(k);
  rho.of(out.diagonal).array() += diagonal[k];
  out.dense(plan.possible, plan.possible) += integrals.topLeftCorner(k, k);
  const std::array along{std::sqrt(plan.dispersion.rest), -plan.dispersion.rho()};
  for (Index end = 0; end < 2; ++end) {
    for (Index j = 0; j < k; ++j) {
      out.dense(plan.possible[j], rho.offset + end) += along[end] * integrals(j, k);
      out.dense(rho.offset + end, plan.possible[j]) += along[end] * integrals(j, k);
    }
  }
}

void add_limit(const Model& model, Sizes sizes, Curvature& out) {
  const Vector at = floored(model.parameters());
  Limit limit(model.probs().row(0), {model.layout(), at}, sizes);
  out.diagonal.setConstant(model.layout().size(), 4 * cluster_count(sizes));
  model.layout().probs(0).of(out.diagonal) = limit.diagonal;
  add_rho_information(model.layout(), at, 0, std::move(limit.rho), out);
}

bool fits_in_memory(const Model& model, const Plan& plan) {
  return plan.integrated.empty() || model.categories() <= kMaxDenseParameters;
}

}  // namespace

Curvature clumped_limit_information(const Model& model, const ClusterSizes& sizes) {
  Curvature out;
  add_limit(model, sizes, out);
  return out;
}

Information clumped_exact_information(const Model& model, const ClusterSizes& sizes,
                                      std::optional<double> tolerance, const Execution& execution) {
  const Plan plan = tolerance ? Plan(model, sizes, std::clamp(*tolerance, 1e-13, 1e-3))
                              : default_plan(model, sizes);
  require<LimitExceeded>(fits_in_memory(model, plan),
                         "the exact information of a random-clumped model with clusters this small "
                         "is limited to ",
                         kMaxDenseParameters, " categories; use the observed information");
  Curvature out;
  if (!plan.integrated.empty()) out.dense = zeros(model.layout().size(), model.layout().size());
  add_limit(model, plan.large, out);
  model.layout().probs(0).of(out.diagonal).array() += 4 * cluster_count(plan.single);
  double error = plan.error + 4 * kEpsilon;
  if (!plan.integrated.empty()) {
    clumped::Integrals integrals = integrate(plan.integrand(), plan.integrated, execution);
    add_integrals(model, plan, std::move(integrals.sum), out);
    error = std::max(error, integrals.error);
    // A category that cannot occur is held at 0 by any positive diagonal.
    for (double& entry : model.layout().probs(0).of(out.diagonal)) entry = entry > 0 ? entry : 1;
  }
  require<LimitExceeded>(error <= tolerance.value_or(kInfinity), "rounding leaves an error of ",
                         error, ", which is above tol");
  return {model, std::move(out), InformationMethod::exact, error};
}

bool clumped_exact_in_reach(const Model& model, const ClusterSizes& sizes) {
  const Plan plan(model, sizes, kAims.back().tolerance);
  return fits_in_memory(model, plan) && plan.seconds() <= kAims.back().seconds;
}

}  // namespace mixinfer
