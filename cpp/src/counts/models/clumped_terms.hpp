// What the exact random-clumped information sums; clumped_cluster.cpp gives the method.
#pragma once

#include <algorithm>
#include <numbers>
#include <vector>

#include "counts/models/clumped_cluster.hpp"
#include "numeric/elementary.hpp"

namespace mixinfer::clumped {

using std::numbers::pi;

inline double log_poisson(double x, double mean) {
  if (x < 10) return x * std::log(mean) - mean - simd::log_gamma(x + 1);
  return x - mean - x * std::log1p((x - mean) / mean) - std::log(2 * pi * x) / 2 -
         simd::stirling_remainder(1 / x);
}

struct Cluster {
  Cluster(const CategoryGrid& grid, Dispersion dispersion, double trials, double tolerance)
      : m(trials),
        rho(dispersion.rho()),
        q(dispersion.one_less_rho()),
        log_q(dispersion.log_one_less_rho()),
        poisson_mean(std::max(m * q, 1.0)),
        digits(3 + std::log((1 + m * rho * rho) / tolerance)),
        step(pi * pi / (digits + 3)),
        faint(m * rho * rho < grid.multiplicities.dot(grid.probs.cwiseAbs2()) / 2) {
    const double log_least_sum = m * log_q + std::log1p(m * rho / q);
    const double last = std::min(digits + std::log(m / q), std::log(digits + 10) - log_least_sum);
    const auto steps = static_cast<int>(std::ceil((last + digits) / step));
    for (int i = 0; i <= steps; ++i) taus.push_back(std::exp(i * step - digits));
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
  Category(const Cluster& cluster, double p, double others, double copies)
      : multiplicity(copies), mean(cluster.poisson_mean * p) {
    const double led = cluster.q * p + cluster.rho;
    const double log_b = std::log1p(cluster.rho / (cluster.q * p));
    // Past this angle, every Fourier sum over the counts is negligible. So where it is small, the
    // terms are smooth, and a sum over every few counts is as good as the whole.
    const double decay = cluster.digits + 5;
    bandwidth =
        2 * std::asin(std::min(1.0, std::sqrt(decay / (2 * mean)))) + 2 * decay / pi * log_b;
    const double stride = std::max(1.0, std::floor(pi / bandwidth));
    const double most = cluster.poisson_mean > 1 ? kInfinity : cluster.m;
    // The counts gather round one mean if the category leads, and round another if it does not.
    std::int64_t at = 0;
    for (const double centre : {mean, std::min(most, cluster.poisson_mean * led / cluster.q)}) {
      const double reach = cluster.reach(centre);
      const auto last = static_cast<std::int64_t>(std::min(most, centre + reach) / stride);
      for (at = std::max(at, static_cast<std::int64_t>((centre - reach) / stride)); at <= last;
           ++at) {
        const double x = static_cast<double>(at) * stride;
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

  /// How many categories it stands for.
  double multiplicity;
  double mean;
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

}  // namespace mixinfer::clumped
