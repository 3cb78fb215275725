// The information is smooth in the size of a cluster and in the probability of a rare category. So
// a few sizes stand for many, and a few categories for thousands; each is checked against fewer
// still.
#include "counts/models/clumped_integrals.hpp"

#include <algorithm>
#include <numbers>

#include "counts/models/clumped_cluster.hpp"
#include "numeric/product.hpp"

namespace mixinfer::clumped {
namespace {

/// Each integral gets this share of the tolerance, since interpolation magnifies its error.
constexpr double kIntegralShare = 0.05;

/// Sizes within this ratio may share one polynomial in log m.
constexpr double kWidestRatio = 4;

/// The nodes of each polynomial in log m. Below twice this size, the information is not smooth
/// enough for one.
Index size_nodes(double tolerance) { return std::lround(4 - 1.3 * std::log10(tolerance)); }

/// The nodes in each band of the first grid of categories, and of the one after a given grid.
Index first_band_nodes(double tolerance) { return std::lround(-1.1 * std::log10(tolerance)); }
Index next_band_nodes(Index nodes) { return nodes + 1 + nodes / 4; }

/// A grid needs a second to check it, so it must leave few of the categories.
bool repays(const CategoryGrid& grid, const Vector& probs) {
  return 3 * grid.size() < probs.size();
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

/// What makes the diagonal about 1: the limit's for the probabilities, and the sum's own for rho.
Vector unit_scale(const Vector& probs, Dispersion dispersion, Sizes sizes, const Matrix& sum) {
  Vector diagonal(probs.size() + 1);
  diagonal << Limit(probs, dispersion, sizes).diagonal, sum(probs.size(), probs.size());
  return diagonal.cwiseSqrt().cwiseInverse();
}

/// Sums over the sizes on one grid.
class Integrator {
 public:
  Integrator(const Integrand& integrand, const CategoryGrid& grid, Sizes sizes,
             const Execution& execution)
      : sum_(zeros(grid.size() + 2, grid.size() + 1)),
        integrand_(integrand),
        grid_(grid),
        sizes_(sizes),
        nodes_(size_nodes(integrand.tolerance)),
        execution_(execution),
        loss_(1 / std::min(1.0, Limit(integrand.probs, integrand.dispersion, {{{1, 1}}}).rho.own)) {
  }

  Integrals run() && {
    add(sizes_);
    // Two categories at one node share the entry in the last row, and each has the diagonal entry.
    const Index size = grid_.size();
    const Index k = integrand_.probs.size();
    Matrix columns(size, 2);
    columns << sum_.diagonal().head(size), sum_.col(size).head(size);
    columns = grid_.interpolated(columns);
    sum_.diagonal().head(size) = sum_.row(size + 1).head(size);
    const Matrix half = grid_.interpolated(sum_.topLeftCorner(size, size)).transpose();
    Matrix whole = zeros(k + 1, k + 1);
    whole.topLeftCorner(k, k) = grid_.interpolated(half);
    whole.diagonal() << columns.col(0), sum_(size, size);
    whole.row(k).head(k) = columns.col(1);
    mirror_lower(whole);
    return {std::move(whole), error_};
  }

 private:
  void add(Sizes sizes) {
    if (std::ssize(sizes) <= nodes_ + 4) {
      for (const SizeClass& size : sizes) {
        sum_ += size.clusters * of_one_cluster(trials_of(size));
        error_ = std::max(error_, integral_error(trials_of(size)));
        ++done_;
      }
      return;
    }
    const double low = trials_of(sizes.front());
    const double high = trials_of(sizes.back());
    if (sizes.front().trials >= 2 * (nodes_ - 1) && high <= kWidestRatio * low &&
        add_interpolated(sizes))
      return;
    const auto middle = std::ranges::upper_bound(sizes, std::sqrt(low * high), {}, trials_of);
    add({sizes.begin(), middle});
    add({middle, sizes.end()});
  }

  Matrix of_one_cluster(double m) const {
    execution_.checkpoint({"exact information", done_, static_cast<double>(sizes_.size())});
    return clumped_cluster_information(
        grid_, integrand_.dispersion, m,
        std::max(kIntegralShare * integrand_.tolerance / loss_, kEpsilon), execution_);
  }

  double integral_error(double m) const {
    const double terms = std::sqrt(m) + static_cast<double>(integrand_.probs.size());
    // Each term is the exponential of logarithms as large as this, and the terms cancel.
    const double rho = integrand_.dispersion.rho();
    const double q = integrand_.dispersion.one_less_rho();
    const double exponent =
        m * rho * std::log1p(rho / (q * integrand_.probs.minCoeff())) - m * std::log(q);
    return kIntegralShare * integrand_.tolerance +
           4 * kEpsilon * loss_ * terms * (1 + m * rho * rho) +
           kEpsilon * exponent * (1 + m * m * rho * rho / (1 + m * q));
  }

  /// Adds nothing unless a polynomial through two nodes fewer agrees.
  bool add_interpolated(Sizes sizes) {
    const std::vector<double> nodes =
        interpolation_nodes(trials_of(sizes.front()), trials_of(sizes.back()), nodes_);
    const Index count = std::ssize(nodes);
    const Vector weights = interpolation_weights(nodes, sizes);
    std::vector<double> fewer = nodes;
    for (const Index dropped : {2 * count / 3, count / 3}) fewer.erase(fewer.begin() + dropped);
    const Vector rougher = interpolation_weights(fewer, sizes);
    Vector changes = weights;
    for (Index i = 0; i < rougher.size(); ++i) {
      changes[std::ranges::find(nodes, fewer[i]) - nodes.begin()] -= rougher[i];
    }

    Matrix estimate = Matrix::Zero(sum_.rows(), sum_.cols());
    Matrix change = estimate;
    for (Index i = 0; i < count; ++i) {
      const Matrix at_node = of_one_cluster(nodes[i]);
      estimate += weights[i] * at_node;
      change += changes[i] * at_node;
    }
    const Vector scale = unit_scale(grid_.probs, integrand_.dispersion, sizes, estimate);
    const double disagreement =
        (scale.asDiagonal() * change.topRows(scale.size()) * scale.asDiagonal())
            .cwiseAbs()
            .maxCoeff();
    const double noise = 4 * integral_error(nodes.back());
    if (!(disagreement <= integrand_.tolerance / 2 + noise)) return false;
    sum_ += estimate;
    error_ = std::max(error_, disagreement + noise);
    done_ += static_cast<double>(sizes.size());
    return true;
  }

  Matrix sum_;
  double error_ = 0;
  const Integrand& integrand_;
  const CategoryGrid& grid_;
  Sizes sizes_;
  Index nodes_;
  const Execution& execution_;
  /// Where one category takes nearly every trial, the information on rho is this many times smaller
  /// than the terms that give it.
  double loss_;
  double done_ = 0;
};

/// The largest difference on the diagonal, plus the norm of the rest.
double distance(const Matrix& a, const Matrix& b, const Vector& scale) {
  double squares = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    const auto scaled = (a.row(i) - b.row(i)).transpose().cwiseProduct(scale) * scale[i];
    squares += 2 * scaled.head(i).squaredNorm();
  }
  return std::sqrt(squares) +
         (a - b).diagonal().cwiseProduct(scale.cwiseAbs2()).cwiseAbs().maxCoeff();
}

}  // namespace

Integrals integrate(const Integrand& integrand, Sizes sizes, const Execution& execution) {
  const Vector& probs = integrand.probs;
  std::optional<Integrals> rougher;
  for (Index nodes = first_band_nodes(integrand.tolerance);; nodes = next_band_nodes(nodes)) {
    const CategoryGrid grid(probs, nodes);
    if (!repays(rougher ? grid : CategoryGrid(probs, next_band_nodes(nodes)), probs)) break;
    Integrals finer = Integrator(integrand, grid, sizes, execution).run();
    if (rougher) {
      const Vector scale = unit_scale(probs, integrand.dispersion, sizes, finer.sum);
      const double disagreement = distance(finer.sum, rougher->sum, scale);
      // Where rounding alone is past the tolerance, the grid need be no better than that.
      const double room = integrand.tolerance - finer.error;
      if (disagreement <= (room > 0 ? room : finer.error)) {
        return {std::move(finer.sum), finer.error + disagreement};
      }
    }
    rougher = std::move(finer);
  }
  return Integrator(integrand, CategoryGrid(probs, 0), sizes, execution).run();
}

double integral_seconds(const Integrand& integrand, Sizes sizes) {
  if (sizes.empty()) return 0;
  const double tolerance = integrand.tolerance;
  const auto k = static_cast<double>(integrand.probs.size());
  const CategoryGrid grid(integrand.probs, next_band_nodes(first_band_nodes(tolerance)));
  const bool gridded = repays(grid, integrand.probs);
  const double nodes = gridded ? static_cast<double>(grid.size()) : k;
  const double span = trials_of(sizes.back()) / trials_of(sizes.front());
  const double runs = std::min(static_cast<double>(sizes.size()),
                               static_cast<double>(size_nodes(tolerance)) * (2 + std::log(span)));
  double sum = 0;
  for (const SizeClass& size : sizes) {
    // The clearer the leader, the more counts and angles the integrals need.
    const double clarity = integrand.dispersion.rho() * std::sqrt(trials_of(size) * k);
    const double sharpness = std::min(clarity, std::sqrt(trials_of(size)) / 8);
    sum += nodes * (1.5e-4 * (1 + 2 * sharpness) + 1.5e-7 * nodes) * (1 + 4 * sharpness / k);
  }
  const double digits = (8 - std::log(tolerance)) / 31;
  return (gridded ? 2 : 1) * digits * digits * digits * runs * sum /
         static_cast<double>(sizes.size());
}

}  // namespace mixinfer::clumped
