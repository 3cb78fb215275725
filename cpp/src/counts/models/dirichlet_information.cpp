// The expected information of a Dirichlet-multinomial with precision c and alpha = c p.
//
// The usual formula sums over each category's counts, so it costs k m terms for every distinct size
// m, and it cancels badly near rho = 0. Expanding each score in Hahn polynomials instead gives
//
//     Var(score of alpha_j) = sum over n >= 1 of lambda_n(m) g_n b_n(j) / alpha_j^2,
//
//     lambda_n(m) = m (m - 1) ... (m - n + 1) / (c + m)_n,   g_n = (2n + c - 1) / (n (n + c - 1)),
//     b_n(j) = alpha_j^2 (n - 1)! (c - alpha_j)_n / ((alpha_j)_n (c)_n),
//
// with (a)_n a rising factorial. The terms are positive, the sizes and the categories enter by
// separate factors, and rho has no part in the term n = 1, which is known in closed form.
#include <algorithm>

#include "counts/models/dirichlet.hpp"
#include "counts/models/rising_sums.hpp"

namespace mixinfer {
namespace {

constexpr double kNegligible = 1e-18;
/// Products below this are set to 0, since subnormal numbers are slow.
constexpr double kTiny = 1e-280;

// The series needs about 6 sqrt(m) terms. Where that is many, a smooth window in log n splits it:
// one part is summed, and the other is so smooth that it equals its integral.
constexpr Index kMostTerms = 512;
constexpr Index kFirstNode = 24;
constexpr double kWindowCentre = 110;
constexpr double kWindowWidth = 0.25;
constexpr double kNodeStep = 0.1;

double window_position(double n) { return std::log(n / kWindowCentre) / kWindowWidth; }

/// The factors lambda_n g_n, summed over the clusters.
class SizeFactors {
 public:
  SizeFactors(const ClusterSizes& sizes, double c, const Execution& execution)
      : c_(c), trials_(sizes.size()), clusters_(sizes.size()) {
    for (Index i = 0; i < trials_.size(); ++i) {
      trials_[i] = static_cast<double>(sizes[i].trials);
      clusters_[i] = sizes[i].clusters;
    }
    Vector lambda = clusters_;
    multiply_in(0, lambda);
    for (Index n = 2; n <= kMostTerms; ++n) {
      execution.checkpoint();
      const double sum = multiply_in(static_cast<double>(n - 1), lambda);
      if (n == 2) least_ = kNegligible * sum;
      if (sum <= least_) return;
      terms.push_back(sum * g(static_cast<double>(n)));
    }
    for (Index n = kFirstNode; n <= kMostTerms; ++n) {
      terms[n - 2] *= std::erfc(window_position(static_cast<double>(n))) / 2;
    }
    for (double n = kFirstNode;; n *= std::exp(kNodeStep)) {
      execution.checkpoint();
      const double sum = lambda_at(n);
      if (sum <= least_) return;
      nodes.push_back({n, kNodeStep * n * sum * g(n) * std::erfc(-window_position(n)) / 2});
    }
  }

  struct Node {
    double n;
    double weight;
  };
  /// For n = 2, 3, ...
  std::vector<double> terms;
  std::vector<Node> nodes;

 private:
  double g(double n) const { return (2 * n + c_ - 1) / (n * (n + c_ - 1)); }

  /// Takes each size's lambda from n to n + 1, and returns their sum.
  double multiply_in(double n, Vector& lambda) const {
    return vectorized(
        [n, c = c_, m = trials_.data(), values = lambda.data(), size = lambda.size()] {
          double sum = 0;
          MIXINFER_SIMD_SUM(sum)
          for (Index i = 0; i < size; ++i) {
            const double next = values[i] * ((m[i] - n) / (c + m[i] + n));
            values[i] = next < kTiny ? 0 : next;
            sum += values[i];
          }
          return sum;
        });
  }

  double lambda_at(double n) const {
    return vectorized([&, c = c_, m = trials_.data(), clusters = clusters_.data()] {
      const Index size = trials_.size();
      double sum = 0;
      MIXINFER_SIMD_SUM(sum)
      for (Index i = 0; i < size; ++i) {
        const double lowest = m[i] - n + 1;
        const double log_lambda = RisingSums(lowest, n).logs() - RisingSums(c + m[i], n).logs() -
                                  n * simd::log1p((c + n - 1) / lowest);
        const double term = clusters[i] * simd::exp(log_lambda);
        sum += lowest >= RisingSums::kLeastStart ? term : 0;
      }
      return sum;
    });
  }

  double c_;
  double least_ = 0;
  Vector trials_;
  Vector clusters_;
};

/// The series from n = 2 on, for each category.
Vector higher_terms(const SizeFactors& factors, const Vector& alphas, const Vector& betas, double c,
                    const Execution& execution) {
  const Index k = alphas.size();
  Vector sums = Vector::Zero(k);
  Vector running = alphas.cwiseProduct(betas) / c;
  Vector at_first_node;
  const double* alpha = alphas.data();
  const double* beta = betas.data();
  double* sum = sums.data();
  double n = 1;
  for (const double factor : factors.terms) {
    execution.checkpoint();
    vectorized([=, b = running.data()] {
      MIXINFER_SIMD
      for (Index j = 0; j < k; ++j) {
        const double next = b[j] * (n * (beta[j] + n) / ((alpha[j] + n) * (c + n)));
        b[j] = next < kTiny ? 0 : next;
        sum[j] += factor * b[j];
      }
    });
    if (++n == kFirstNode) at_first_node = running;
  }

  Vector first_logs = Vector::Zero(k);
  for (const SizeFactors::Node node : factors.nodes) {
    execution.checkpoint();
    vectorized([=, b = at_first_node.data(), first = first_logs.data(), n = node.n,
                log_n = std::log(node.n), weight = node.weight,
                kept = node.n == kFirstNode ? 0.0 : 1.0] {
      MIXINFER_SIMD
      for (Index j = 0; j < k; ++j) {
        // log Gamma(z + alpha) - log Gamma(z), at z = n and at z = beta + n.
        const double log_divisor = alpha[j] * (log_n + simd::log(beta[j] + n)) +
                                   RisingSums(n, alpha[j]).logs() +
                                   RisingSums(beta[j] + n, alpha[j]).logs();
        const double fall = kept * (first[j] - log_divisor);
        first[j] += (1 - kept) * log_divisor;
        sum[j] += weight * b[j] * simd::exp_of_negative(fall, -700);
      }
    });
  }
  return sums;
}

/// The same part of the covariance of two categories' scores, times c^2. Its terms alternate, so
/// the integral adds nothing.
double higher_covariance(const SizeFactors& factors, double c) {
  double sum = 0;
  double b = -c;
  double n = 1;
  for (const double factor : factors.terms) {
    b *= -n / (c + n);
    if (std::abs(b) < kTiny) break;
    sum += factor * b;
    ++n;
  }
  return sum;
}

/// The information as the quadratic form
/// sum of in_alpha_j (d log alpha_j)^2 + in_probs * sum of p_j (d log p_j)^2.
struct Form {
  Vector in_alpha;
  double in_probs = 0;
};

Form exact_form(const VectorView& probs, Dispersion dispersion, const ClusterSizes& sizes,
                const Execution& execution) {
  const double c = dispersion.precision();
  const SizeFactors factors(sizes, c, execution);
  const Vector others = complements(probs);
  const double covariance = higher_covariance(factors, c);
  double first_term = 0;
  for (const SizeClass& size : sizes) {
    const auto m = static_cast<double>(size.trials);
    first_term += size.clusters * m / (1 + (m - 1) * dispersion.squared);
  }
  return {higher_terms(factors, c * probs, c * others, c, execution) +
              covariance * probs.cwiseProduct(others),
          first_term - covariance};
}

/// a^2 trigamma(a) - a
double trigamma_excess(double a) {
  return a < RisingSums::kLeastStart ? 1 - a + a * a * simd::trigamma(a + 1)
                                     : a * a * simd::trigamma_remainder(1 / a);
}

void add_form(const Model& model, Index component, Dispersion dispersion, const Form& form,
              double weight, Curvature& out) {
  const Layout& layout = model.layout();
  const Vector p = floored(layout.probs(component).of(model.parameters()));
  const Vector in_alpha = 4 * weight * form.in_alpha;
  layout.probs(component).of(out.diagonal) =
      in_alpha.array() / p.array() + 4 * weight * form.in_probs;
  const double both = dispersion.squared * dispersion.rest;
  const double own = in_alpha.sum() / both;
  add_rho_information(
      layout, floored(model.parameters()), component,
      {.cross = -in_alpha.cwiseQuotient(p.cwiseSqrt()) / std::sqrt(both), .own = own, .scale = own},
      out);
}

}  // namespace

Curvature dirichlet_labelled_information(const Model& model, const ClusterSizes& sizes,
                                         const Execution& execution) {
  const Layout& layout = model.layout();
  const Vector at = floored(model.parameters());
  Curvature out{.diagonal = Vector::Constant(layout.size(), 4 * cluster_count(sizes))};
  for (Index l = 0; l < layout.components(); ++l) {
    const Dispersion dispersion(layout, at, l);
    const Form form = exact_form(model.probs().row(l), dispersion, sizes, execution);
    add_form(model, l, dispersion, form, model.weights()[l], out);
  }
  return out;
}

Curvature dirichlet_limit_information(const Model& model, const ClusterSizes& sizes) {
  const Dispersion dispersion(model.layout(), floored(model.parameters()));
  const double c = dispersion.precision();
  const double shared = trigamma_excess(c);
  const auto in_alpha = [&](double p) { return p > 0 ? trigamma_excess(c * p) - p * shared : 0; };
  const double clusters = cluster_count(sizes);
  Curvature out{.diagonal = Vector::Constant(model.layout().size(), 4 * clusters)};
  add_form(model, 0, dispersion, {model.probs().row(0).unaryExpr(in_alpha), c + shared}, clusters,
           out);
  return out;
}

}  // namespace mixinfer
