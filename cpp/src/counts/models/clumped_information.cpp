// The information of a sample of random-clumped clusters. Those large enough to show their leader
// take the limit, with a bound on its error; the others are integrated, a few sizes standing for
// many.
#include <algorithm>
#include <array>
#include <numbers>

#include "counts/models/clumped.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

using Sizes = std::span<const SizeClass>;

/// The default is the first tolerance that is met within its time, or else the last. There a fit
/// uses the observed information.
struct Aim {
  double tolerance;
  double seconds;
};
constexpr std::array kAims{Aim{1e-10, 0.3}, Aim{1e-6, 1}, Aim{1e-4, 2}};
/// Each integral gets this share of the tolerance, since interpolation magnifies its error.
constexpr double kIntegralShare = 0.05;

/// Sizes within this ratio may share one polynomial in log m.
constexpr double kWidestRatio = 4;

double trials_of(const SizeClass& size) { return static_cast<double>(size.trials); }

/// The limit for given numbers of clusters and trials, in root coordinates.
struct Limit {
  Limit(const Vector& probs, Dispersion dispersion, Sizes sizes) {
    double trials = 0;
    for (const SizeClass& size : sizes) trials += size.clusters * trials_of(size);
    const double q = dispersion.one_less_rho();
    const Eigen::ArrayXd p = probs;
    const Eigen::ArrayXd others = complements(probs);
    const Eigen::ArrayXd share = p / (q * p + dispersion.rho());
    diagonal = 4 * (cluster_count(sizes) + trials * q * (others + q * p * share));
    rho.cross = 2 * std::sqrt(dispersion.rest) * trials * p.sqrt() * share;
    rho.own = rho.scale = (1 + dispersion.rho()) * trials * (others * share).sum();
  }

  Vector diagonal;
  RhoInformation rho;
};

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
      : tolerance(aim),
        nodes(std::lround(4 - 1.3 * std::log10(aim))),
        dispersion(model.layout(), floored(model.parameters())) {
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

  double seconds() const {
    if (integrated.empty()) return 0;
    const auto k = static_cast<double>(probs.size());
    const double span = trials_of(integrated.back()) / trials_of(integrated.front());
    const double runs = std::min(static_cast<double>(integrated.size()),
                                 static_cast<double>(nodes) * (2 + std::log(span)));
    double sum = 0;
    for (const SizeClass& size : integrated) {
      // The clearer the leader, the more counts and angles the integrals need.
      const double clarity = dispersion.rho() * std::sqrt(trials_of(size) * k);
      const double sharpness = std::min(clarity, std::sqrt(trials_of(size)) / 8);
      sum += k * (1.5e-4 * (1 + 2 * sharpness) + 1.5e-7 * k) * (1 + 4 * sharpness / k);
    }
    const double digits = (8 - std::log(tolerance)) / 31;
    return digits * digits * digits * runs * sum / static_cast<double>(integrated.size());
  }

  double tolerance;
  /// Of each polynomial. Below twice this size, the information is not smooth enough for one.
  Index nodes;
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

/// The weight of each node in the sum over `sizes` of a function that is m times a polynomial in
/// log m.
Vector interpolation_weights(const std::vector<double>& nodes, Sizes sizes) {
  Vector weights = Vector::Zero(std::ssize(nodes));
  const auto log_ratio = [](double a, double b) { return std::log1p((a - b) / b); };
  const Eigen::ArrayXd places = Vector::Map(nodes.data(), weights.size()).unaryExpr([&](double m) {
    return log_ratio(m, nodes.front());
  });
  for (const SizeClass& size : sizes) {
    const double place = log_ratio(trials_of(size), nodes.front());
    for (Index i = 0; i < weights.size(); ++i) {
      Eigen::ArrayXd factors = (place - places) / (places[i] - places);
      factors[i] = trials_of(size) / nodes[i];
      weights[i] += size.clusters * factors.prod();
    }
  }
  return weights;
}

/// Whole sizes near Chebyshev's points in log m.
std::vector<double> interpolation_nodes(double low, double high, Index count) {
  std::vector<double> nodes;
  for (Index i = 0; i < count; ++i) {
    const double share =
        (1 - std::cos(std::numbers::pi * static_cast<double>(i) / static_cast<double>(count - 1))) /
        2;
    const double m = std::round(low * std::pow(high / low, share));
    if (nodes.empty() || m > nodes.back()) nodes.push_back(m);
  }
  return nodes;
}

class Integrator {
 public:
  Integrator(const Plan& plan, const Execution& execution)
      : sum(Matrix::Zero(plan.probs.size() + 1, plan.probs.size() + 1)),
        plan_(plan),
        execution_(execution),
        loss_(1 / std::min(1.0, Limit(plan.probs, plan.dispersion, {{{1, 1}}}).rho.own)) {}

  void add(Sizes sizes) {
    if (std::ssize(sizes) <= plan_.nodes + 4) {
      for (const SizeClass& size : sizes) {
        sum += size.clusters * of_one_cluster(trials_of(size));
        error = std::max(error, integral_error(trials_of(size)));
        ++done_;
      }
      return;
    }
    const double low = trials_of(sizes.front());
    const double high = trials_of(sizes.back());
    if (sizes.front().trials >= 2 * (plan_.nodes - 1) && high <= kWidestRatio * low &&
        add_interpolated(sizes))
      return;
    const auto middle = std::ranges::upper_bound(sizes, std::sqrt(low * high), {}, trials_of);
    add({sizes.begin(), middle});
    add({middle, sizes.end()});
  }

  Matrix sum;
  double error = 0;

 private:
  Matrix of_one_cluster(double m) const {
    execution_.checkpoint(
        {"exact information", done_, static_cast<double>(plan_.integrated.size())});
    return clumped_cluster_information(plan_.probs, plan_.dispersion, m,
                                       std::max(kIntegralShare * plan_.tolerance / loss_, kEpsilon),
                                       execution_);
  }

  double integral_error(double m) const {
    const double terms = std::sqrt(m) + static_cast<double>(plan_.probs.size());
    // Each term is the exponential of logarithms as large as this, and the terms cancel.
    const double rho = plan_.dispersion.rho();
    const double q = plan_.dispersion.one_less_rho();
    const double exponent =
        m * rho * std::log1p(rho / (q * plan_.probs.minCoeff())) - m * std::log(q);
    return kIntegralShare * plan_.tolerance + 4 * kEpsilon * loss_ * terms * (1 + m * rho * rho) +
           kEpsilon * exponent * (1 + m * m * rho * rho / (1 + m * q));
  }

  /// Adds nothing unless a polynomial through two nodes fewer agrees.
  bool add_interpolated(Sizes sizes) {
    const std::vector<double> nodes =
        interpolation_nodes(trials_of(sizes.front()), trials_of(sizes.back()), plan_.nodes);
    const Index count = std::ssize(nodes);
    const Vector weights = interpolation_weights(nodes, sizes);
    std::vector<double> fewer = nodes;
    for (const Index dropped : {2 * count / 3, count / 3}) fewer.erase(fewer.begin() + dropped);
    const Vector rougher = interpolation_weights(fewer, sizes);
    Vector changes = weights;
    for (Index i = 0; i < rougher.size(); ++i) {
      changes[std::ranges::find(nodes, fewer[i]) - nodes.begin()] -= rougher[i];
    }

    Matrix estimate = Matrix::Zero(sum.rows(), sum.cols());
    Matrix change = estimate;
    for (Index i = 0; i < count; ++i) {
      const Matrix at_node = of_one_cluster(nodes[i]);
      estimate += weights[i] * at_node;
      change += changes[i] * at_node;
    }
    Vector scale(sum.rows());
    scale << Limit(plan_.probs, plan_.dispersion, sizes).diagonal, estimate.bottomRightCorner(1, 1);
    scale = scale.cwiseSqrt().cwiseInverse();
    const double disagreement =
        (scale.asDiagonal() * change * scale.asDiagonal()).cwiseAbs().maxCoeff();
    const double noise = 4 * integral_error(nodes.back());
    if (!(disagreement <= plan_.tolerance / 2 + noise)) return false;
    sum += estimate;
    error = std::max(error, disagreement + noise);
    done_ += static_cast<double>(sizes.size());
    return true;
  }

  const Plan& plan_;
  const Execution& execution_;
  /// Where one category takes nearly every trial, the information on rho is this many times smaller
  /// than the terms that give it.
  double loss_;
  double done_ = 0;
};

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
  if (!plan.integrated.empty()) out.dense.setZero(model.layout().size(), model.layout().size());
  add_limit(model, plan.large, out);
  model.layout().probs(0).of(out.diagonal).array() += 4 * cluster_count(plan.single);
  double error = plan.error + 4 * kEpsilon;
  if (!plan.integrated.empty()) {
    Integrator integrator(plan, execution);
    integrator.add(plan.integrated);
    add_integrals(model, plan, std::move(integrator.sum), out);
    error = std::max(error, integrator.error);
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
