// The random-clumped information summed over cluster sizes: its limit, and its exact value.
#pragma once

#include <span>

#include "counts/models/overdispersion.hpp"

namespace mixinfer::clumped {

using Sizes = std::span<const SizeClass>;

inline double trials_of(const SizeClass& size) { return static_cast<double>(size.trials); }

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

struct Integrand {
  /// All positive.
  const Vector& probs;
  Dispersion dispersion;
  double tolerance;
};

struct Integrals {
  /// In root coordinates: the probabilities, and then rho.
  Matrix sum;
  double error = 0;
};

/// Each size must have at least two trials.
Integrals integrate(const Integrand& integrand, Sizes sizes, const Execution& execution);
double integral_seconds(const Integrand& integrand, Sizes sizes);

}  // namespace mixinfer::clumped
