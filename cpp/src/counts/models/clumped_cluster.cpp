// The exact information of one random-clumped cluster, with no sum over its outcomes.
//
// Write f(x) = Multinomial(x | p) G, with G the sum over categories of g_l = p_l q^m b_l^(x_l).
// Each part of the score that is not linear in x is N / G, where N too is a sum over categories, so
// the task is the multinomial expectation of N N' / G. Two integrals make that a product over them:
//
//   - 1 / G is the integral of exp(-tau G), taken by the trapezoid rule in log tau;
//   - a multinomial is a set of Poisson counts whose total is m, which a Fourier sum picks out.
//
// Both converge exponentially, and the number of their nodes does not grow with m.
#include <algorithm>
#include <complex>
#include <numbers>

#include "counts/models/clumped.hpp"
#include "numeric/elementary.hpp"
#include "numeric/parallel.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

using Complex = std::complex<double>;
using Nodes = Eigen::Array<Complex, 1, Eigen::Dynamic>;
using NodesByCategory = Eigen::Array<Complex, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using std::numbers::pi;

/// The nodes in tau and the angles that are taken together.
constexpr Index kTaus = 16;
constexpr Index kAngles = 16;

double log_poisson(double x, double mean) {
  if (x < 10) return x * std::log(mean) - mean - simd::log_gamma(x + 1);
  return x - mean - x * std::log1p((x - mean) / mean) - std::log(2 * pi * x) / 2 -
         simd::stirling_remainder(1 / x);
}

struct Cluster {
  Cluster(const Vector& probs, Dispersion dispersion, double trials, double tolerance)
      : m(trials),
        rho(dispersion.rho()),
        q(dispersion.one_less_rho()),
        log_q(dispersion.log_one_less_rho()),
        poisson_mean(std::max(m * q, 1.0)),
        digits(3 + std::log((1 + m * rho * rho) / tolerance)),
        step(pi * pi / (digits + 3)),
        faint(m * rho * rho < probs.squaredNorm() / 2) {
    const double log_least_sum = m * log_q + std::log1p(m * rho / q);
    const double last = std::min(digits + std::log(m / q), std::log(digits + 10) - log_least_sum);
    for (double i = 0; (i - 1) * step < last + digits; ++i) {
      taus.push_back(std::exp(i * step - digits));
    }
  }

  /// How far from its mean a Poisson count can matter.
  double reach(double mean) const { return std::sqrt(2 * (digits + 5) * mean) + digits / 2; }

  double m;
  double rho;
  double q;
  double log_q;
  /// Any total mean would do; this one keeps rounding from the other totals small.
  double poisson_mean;
  /// Terms below exp(-digits) are left out.
  double digits;
  double step;
  /// Whether the leader is so hard to see that the slopes in rho nearly cancel over the categories.
  bool faint;
  /// The first, 0, stands for all below the second. Those matter only where one g_l is nearly the
  /// whole of G, so each category can add its own part of them.
  std::vector<double> taus = {0};
};

/// The counts of one category that matter, and the terms there. Where g is above 1, it is moved out
/// of the two parts of N and into the weight, so that nothing overflows.
struct Category {
  Category(const Cluster& cluster, double p, double others) {
    const double led = cluster.q * p + cluster.rho;
    const double log_b = std::log1p(cluster.rho / (cluster.q * p));
    const double mean = cluster.poisson_mean * p;
    // Past this angle, every Fourier sum over the counts is negligible. So where it is small, the
    // terms are smooth, and a sum over every few counts is as good as the whole.
    const double decay = cluster.digits + 5;
    bandwidth =
        2 * std::asin(std::min(1.0, std::sqrt(decay / (2 * mean)))) + 2 * decay / pi * log_b;
    const double stride = std::max(1.0, std::floor(pi / bandwidth));
    const double most = cluster.poisson_mean > 1 ? kInfinity : cluster.m;
    double x = 0;
    for (const double centre : {mean, std::min(most, cluster.poisson_mean * led / cluster.q)}) {
      x += stride * std::max(0.0, std::floor((centre - cluster.reach(centre) - x) / stride));
      for (; x <= std::min(most, centre + cluster.reach(centre)); x += stride) {
        const double log_ratio = cluster.m * cluster.log_q + x * log_b;
        const double log_g = std::log(p) + log_ratio;
        const double log_scale = std::max(0.0, log_g);
        const double scaled_g = std::exp(log_g - log_scale);
        const double log_weight = log_poisson(x, mean) + std::log(stride);
        counts.push_back(x);
        g.push_back(std::exp(std::min(log_g, 600.0)));
        plain_weight.push_back(std::exp(log_weight));
        weight.push_back(std::exp(log_weight + log_scale));
        in_p.push_back(scaled_g * (1 - x * cluster.rho / led) * 2 / std::sqrt(p));
        if (cluster.faint) {
          // Less x - m p, which sums to 0 over the categories, the term is of the order of rho.
          const double log_excess = log_ratio - 2 * cluster.log_q - log_b;
          const double whole = scaled_g / (cluster.q * led);
          const double excess = log_excess > 0 ? -std::expm1(-log_excess) * whole
                                               : std::expm1(log_excess) * std::exp(-log_scale);
          in_rho.push_back((x - cluster.m * p) * excess - cluster.m * cluster.rho * others * whole);
        } else {
          in_rho.push_back(scaled_g * (x * others / led - (cluster.m - x) / cluster.q));
        }
      }
    }
    find_remainders(cluster);
  }

  Index size() const { return std::ssize(counts); }

  double bandwidth;
  std::vector<double> counts, g, plain_weight, weight, in_p, in_rho;
  /// The share of 1 / g that the positive nodes in tau miss.
  std::vector<double> remainder;

 private:
  void find_remainders(const Cluster& cluster) {
    remainder.resize(size());
    for (Index i = 0; i < size(); ++i) {
      if (g[i] <= 1) continue;
      remainder[i] = 1 - vectorized([&, value = g[i], taus = cluster.taus.data()] {
                       const Index nodes = std::ssize(cluster.taus);
                       double sum = 0;
                       MIXINFER_SIMD_SUM(sum)
                       for (Index t = 0; t < nodes; ++t) {
                         const double product = std::min(taus[t] * value, 1e3);
                         sum += product * simd::exp(-product);
                       }
                       return cluster.step * sum;
                     });
    }
  }
};

/// exp(i angle (x - centre)) for each count and a run of angles, as pairs of reals.
Matrix waves(const Category& category, double centre, Index first_angle, double spacing) {
  Matrix result(category.size(), 2 * kAngles);
  for (Index i = 0; i < category.size(); ++i) {
    const double phase = spacing * (category.counts[i] - centre);
    const Complex turn = std::polar(1.0, phase);
    Complex wave = std::polar(1.0, phase * static_cast<double>(first_angle));
    for (Index a = 0; a < kAngles; ++a, wave *= turn) {
      result(i, 2 * a) = wave.real();
      result(i, 2 * a + 1) = wave.imag();
    }
  }
  return result;
}

/// What multiplies a category's Poisson weight and exp(-tau g) in its Fourier sums.
enum Moment : std::uint8_t { kOne, kP, kRho, kPP, kPRho, kRhoRho, kMoments };

/// Each moment's Fourier sum, at each tau and angle. The products include the weight of the tau.
Matrix transform(const Category& category, const Matrix& waves, std::span<const double> taus,
                 double step) {
  const Index size = category.size();
  const Index count = std::ssize(taus);
  Matrix terms(kMoments * count, size);
  for (Index t = 0; t < count; ++t) {
    vectorized([&, tau = taus[t], out = &terms(t, 0), apart = count * size, g = category.g.data(),
                plain = category.plain_weight.data(), weight = category.weight.data(),
                in_p = category.in_p.data(), in_rho = category.in_rho.data(),
                remainder = category.remainder.data()] {
      MIXINFER_SIMD
      for (Index i = 0; i < size; ++i) {
        // Cut off well above the subnormal numbers, which are slow.
        const double decay = simd::exp(tau * g[i] < 100 ? -tau * g[i] : -kInfinity);
        const double once = weight[i] * decay;
        const double missed = remainder[i];
        const double twice =
            once * std::max(g[i], 1.0) * (step * tau) + (tau > 0 ? 0 : once * missed);
        out[kOne * apart + i] = plain[i] * decay;
        out[kP * apart + i] = once * in_p[i];
        out[kRho * apart + i] = once * in_rho[i];
        out[kPP * apart + i] = twice * in_p[i] * in_p[i];
        out[kPRho * apart + i] = twice * in_p[i] * in_rho[i];
        out[kRhoRho * apart + i] = twice * in_rho[i] * in_rho[i];
      }
    });
  }
  return product(terms, waves);
}

/// Part of the expectation of N N' / G, and the size of what each angle added to its diagonal.
struct Part {
  Matrix sum;
  Eigen::Array<double, 2, kAngles, Eigen::RowMajor> sizes;
};

// Every term is the product of all the categories' plain sums, with one or two of them replaced.
Part sum_over_nodes(std::span<const Category> categories, std::span<const Matrix> waves,
                    std::span<const double> taus, double step, const Nodes& angle_weights,
                    const Execution& execution) {
  const Index k = std::ssize(categories);
  const Index nodes = std::ssize(taus) * kAngles;
  Nodes whole = angle_weights.replicate(1, std::ssize(taus));
  std::array<NodesByCategory, kMoments> ratios;
  for (int moment = kP; moment < kMoments; ++moment) ratios[moment].resize(k, nodes);
  for (Index j = 0; j < k; ++j) {
    execution.checkpoint();
    const Matrix sums = transform(categories[j], waves[j], taus, step);
    const auto of =
        NodesByCategory::Map(reinterpret_cast<const Complex*>(sums.data()), kMoments, nodes);
    const Nodes plain =
        of.row(kOne).unaryExpr([](Complex z) { return std::norm(z) > 1e-200 ? z : 1e-100; });
    const Nodes inverse = plain.unaryExpr([](Complex z) { return std::conj(z) / std::norm(z); });
    whole *= plain;
    for (int moment = kP; moment < kMoments; ++moment)
      ratios[moment].row(j) = of.row(moment) * inverse;
  }
  Nodes paired = whole;
  for (Index t = 0; t < std::ssize(taus); ++t)
    paired.segment(t * kAngles, kAngles) *= step * taus[t];

  // The sum over the other categories, without the subtraction that a large ratio would ruin.
  NodesByCategory others = NodesByCategory::Zero(k, nodes);
  for (Index j = 1; j < k; ++j) others.row(j) = others.row(j - 1) + ratios[kRho].row(j - 1);
  Nodes later = Nodes::Zero(nodes);

  Part part{Matrix::Zero(k + 1, k + 1), decltype(Part::sizes)::Zero()};
  const NodesByCategory left = (ratios[kP].rowwise() * paired).conjugate();
  const auto as_reals = [&](const NodesByCategory& values) {
    return Matrix::Map(reinterpret_cast<const double*>(values.data()), k, 2 * nodes);
  };
  add_product(as_reals(left), Matrix(as_reals(ratios[kP]).transpose()),
              part.sum.topLeftCorner(k, k));
  for (Index j = k - 1; j >= 0; --j) {
    const Nodes with_others = paired * (others.row(j) + later);
    later += ratios[kRho].row(j);
    const Nodes in_p = whole * ratios[kPP].row(j);
    const Nodes in_rho = whole * ratios[kRhoRho].row(j) + with_others * ratios[kRho].row(j);
    part.sum(j, j) = in_p.sum().real();
    part.sum(k, k) += in_rho.sum().real();
    part.sum(j, k) = part.sum(k, j) =
        (whole * ratios[kPRho].row(j) + with_others * ratios[kP].row(j)).sum().real();
    for (Index i = 0; i < nodes; ++i) {
      part.sizes(0, i % kAngles) += std::abs(in_p[i].real()) + std::abs(in_p[i].imag());
      part.sizes(1, i % kAngles) += std::abs(in_rho[i].real()) + std::abs(in_rho[i].imag());
    }
  }
  return part;
}

/// The expectation of N N' / G. Angles are added until their terms have died away.
Matrix expected_products(const Cluster& cluster, std::span<const Category> categories,
                         const Vector& centres, const Execution& execution) {
  const Index k = centres.size();
  const double period = 2 * std::ceil(cluster.reach(cluster.m) / 2) + 1;
  const double spacing = 2 * pi / period;
  const double widest =
      std::min(pi, std::ranges::min_element(categories, {}, &Category::bandwidth)->bandwidth);
  const double unit = std::exp(-log_poisson(cluster.m, cluster.poisson_mean)) / period;
  const std::span<const double> taus(cluster.taus);
  const Loop loop{.tasks = (std::ssize(taus) + kTaus - 1) / kTaus,
                  .seconds = 1e-4 * static_cast<double>(k)};

  Matrix sum = Matrix::Zero(k + 1, k + 1);
  Eigen::Array2d negligible;
  for (Index first = 0; static_cast<double>(first) * spacing < widest; first += kAngles) {
    Nodes weights(kAngles);
    for (Index a = 0; a < kAngles; ++a) {
      const double angle = static_cast<double>(first + a) * spacing;
      weights[a] = angle == 0 ? unit : angle < widest ? 2 * unit : 0;
    }
    std::vector<Matrix> all_waves(k);
    for (Index j = 0; j < k; ++j) all_waves[j] = waves(categories[j], centres[j], first, spacing);
    std::vector<Part> parts(loop.tasks);
    parallel_for(loop, execution, [&](Index task, const Execution& inner) {
      const Index count = std::min(kTaus, std::ssize(taus) - task * kTaus);
      parts[task] = sum_over_nodes(categories, all_waves, taus.subspan(task * kTaus, count),
                                   cluster.step, weights, inner);
    });
    decltype(Part::sizes) sizes = decltype(Part::sizes)::Zero();
    for (const Part& part : parts) {
      sum += part.sum;
      sizes += part.sizes;
    }
    if (first == 0) negligible = sizes.col(0) * std::exp(-cluster.digits);
    if ((sizes.rightCols(2).rowwise().sum() <= negligible).all()) break;
  }
  return sum;
}

}  // namespace

Matrix clumped_cluster_information(const Vector& probs, Dispersion dispersion, double trials,
                                   double tolerance, const Execution& execution) {
  const Index k = probs.size();
  const Cluster cluster(probs, dispersion, trials, tolerance);
  const Vector others = complements(probs);
  std::vector<Category> categories;
  categories.reserve(k);
  for (Index j = 0; j < k; ++j) {
    execution.checkpoint();
    categories.emplace_back(cluster, probs[j], others[j]);
  }
  Vector centres = (trials * probs).array().floor();
  centres[0] += trials - centres.sum();

  Matrix information = expected_products(cluster, categories, centres, execution);
  // The part of the score that is linear in x needs only the mean and the covariance of x.
  information.diagonal().head(k).array() += 4 * trials * (1 - (trials - 1) * dispersion.squared);
  information.row(k) *= std::sqrt(dispersion.rest);
  information.col(k) *= std::sqrt(dispersion.rest);
  return information;
}

}  // namespace mixinfer
