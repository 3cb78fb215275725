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
#include "counts/models/clumped_cluster.hpp"

#include <algorithm>
#include <complex>
#include <numbers>

#include "counts/models/clumped_terms.hpp"
#include "numeric/elementary.hpp"
#include "numeric/parallel.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

using Complex = std::complex<double>;
using Nodes = Eigen::Array<Complex, 1, Eigen::Dynamic>;
using NodesByCategory = Eigen::Array<Complex, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using clumped::Category;
using clumped::Cluster;
using clumped::log_poisson;
using std::numbers::pi;

/// The nodes in tau and the angles that are taken together.
constexpr Index kTaus = 16;
constexpr Index kAngles = 16;

/// exp(i angle (x - mean)) for each count and a run of angles, as pairs of reals.
Matrix waves(const Category& category, Index first_angle, double spacing) {
  Matrix result(category.size(), 2 * kAngles);
  for (Index i = 0; i < category.size(); ++i) {
    const double phase = spacing * (category.counts[i] - category.mean);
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
    vectorized([&, step, size, tau = taus[t], below = taus[t] > 0 ? 0.0 : 1.0, out = &terms(t, 0),
                apart = count * size, g = category.g.data(), plain = category.plain_weight.data(),
                weight = category.weight.data(), in_p = category.in_p.data(),
                in_rho = category.in_rho.data(), remainder = category.remainder.data()] {
      MIXINFER_SIMD
      for (Index i = 0; i < size; ++i) {
        // Cut off well above the subnormal numbers, which are slow.
        const double value = g[i];
        const double decay = simd::exp_of_negative(-tau * value, -100);
        const double once = weight[i] * decay;
        // Where this would overflow, the decay is 0.
        const double scaled_tau = value > 1 ? (tau * value < 1e3 ? tau * value : 1e3) : tau;
        const double twice = once * (step * scaled_tau + below * remainder[i]);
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
  /// Two different categories have an entry of left' right.
  Matrix left;
  Matrix right;
  /// The diagonal entries of the categories, and the row of rho.
  Vector own;
  Vector with_rho;
  Eigen::Array<double, 2, kAngles, Eigen::RowMajor> sizes;
};

/// The library's takes far longer there, for digits that `z` does not have.
Complex log_near_one(Complex z) { return {std::log(std::norm(z)) / 2, std::arg(z)}; }

// Every term is the product of all the categories' plain sums, with one or two of them replaced.
Part sum_over_nodes(std::span<const Category> categories, std::span<const Matrix> waves,
                    std::span<const double> taus, double step, const Nodes& angle_weights,
                    const Execution& execution) {
  const Index k = std::ssize(categories);
  const Index nodes = std::ssize(taus) * kAngles;
  Nodes whole = angle_weights.replicate(1, std::ssize(taus));
  Nodes logs = Nodes::Zero(nodes);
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
    if (const double copies = categories[j].multiplicity; copies == 1) {
      whole *= plain;
    } else {
      logs += copies * plain.unaryExpr(&log_near_one);
    }
    for (int moment = kP; moment < kMoments; ++moment)
      ratios[moment].row(j) = of.row(moment) * inverse;
  }
  whole *= logs.exp();
  Nodes paired = whole;
  for (Index t = 0; t < std::ssize(taus); ++t)
    paired.segment(t * kAngles, kAngles) *= step * taus[t];

  // The sum over the other categories, without the subtraction that a large ratio would ruin.
  NodesByCategory others = NodesByCategory::Zero(k, nodes);
  for (Index j = 1; j < k; ++j)
    others.row(j) = others.row(j - 1) + categories[j - 1].multiplicity * ratios[kRho].row(j - 1);
  Nodes later = Nodes::Zero(nodes);

  const auto as_reals = [&](const NodesByCategory& values) -> Matrix {
    return Matrix::Map(reinterpret_cast<const double*>(values.data()), k, 2 * nodes).transpose();
  };
  Part part{as_reals((ratios[kP].rowwise() * paired).conjugate()), as_reals(ratios[kP]), Vector(k),
            Vector::Zero(k + 1), decltype(Part::sizes)::Zero()};
  for (Index j = k - 1; j >= 0; --j) {
    const double copies = categories[j].multiplicity;
    const Nodes with_others = paired * (others.row(j) + later + (copies - 1) * ratios[kRho].row(j));
    later += copies * ratios[kRho].row(j);
    const Nodes in_p = whole * ratios[kPP].row(j);
    const Nodes in_rho =
        copies * (whole * ratios[kRhoRho].row(j) + with_others * ratios[kRho].row(j));
    part.own[j] = in_p.sum().real();
    part.with_rho[k] += in_rho.sum().real();
    part.with_rho[j] =
        (whole * ratios[kPRho].row(j) + with_others * ratios[kP].row(j)).sum().real();
    for (Index i = 0; i < nodes; ++i) {
      part.sizes(0, i % kAngles) += std::abs(in_p[i].real()) + std::abs(in_p[i].imag());
      part.sizes(1, i % kAngles) += std::abs(in_rho[i].real()) + std::abs(in_rho[i].imag());
    }
  }
  return part;
}

/// Adds to the part of `sum` on and below its diagonal, and spoils the rest.
void add_pairs(std::span<const Part> parts, Matrix& sum, const Execution& execution) {
  constexpr Index kPanel = 96;
  const Index k = parts.front().own.size();
  const Loop panels{.tasks = (k + kPanel - 1) / kPanel,
                    .seconds = 1e-8 * static_cast<double>(k * k * std::ssize(parts))};
  parallel_for(panels, execution, [&](Index panel, const Execution& /*inner*/) {
    const Index first = panel * kPanel;
    const Index rows = std::min(kPanel, k - first);
    for (const Part& part : parts) {
      add_cross_product(part.left.middleCols(first, rows), part.right.leftCols(first + rows),
                        sum.block(first, 0, rows, first + rows));
    }
  });
}

/// The expectation of N N' / G. Angles are added until their terms have died away.
Matrix expected_products(const Cluster& cluster, std::span<const Category> categories,
                         const Execution& execution) {
  const Index k = std::ssize(categories);
  double excess = -cluster.m;
  for (const Category& category : categories) excess += category.multiplicity * category.mean;
  const double period = 2 * std::ceil(cluster.reach(cluster.m) / 2) + 1;
  const double spacing = 2 * pi / period;
  const double widest =
      std::min(pi, std::ranges::min_element(categories, {}, &Category::bandwidth)->bandwidth);
  const double unit = std::exp(-log_poisson(cluster.m, cluster.poisson_mean)) / period;
  const std::span<const double> taus(cluster.taus);
  const Loop loop{.tasks = (std::ssize(taus) + kTaus - 1) / kTaus,
                  .seconds = 1e-4 * static_cast<double>(k)};

  Matrix sum = Matrix::Zero(k + 2, k + 1);
  Vector own = Vector::Zero(k);
  Eigen::Array2d negligible;
  for (Index first = 0; static_cast<double>(first) * spacing < widest; first += kAngles) {
    Nodes weights(kAngles);
    for (Index a = 0; a < kAngles; ++a) {
      const double angle = static_cast<double>(first + a) * spacing;
      weights[a] = std::polar(angle == 0 ? unit : angle < widest ? 2 * unit : 0, angle * excess);
    }
    std::vector<Matrix> all_waves(k);
    for (Index j = 0; j < k; ++j) all_waves[j] = waves(categories[j], first, spacing);
    std::vector<Part> parts(loop.tasks);
    parallel_for(loop, execution, [&](Index task, const Execution& inner) {
      const Index count = std::min(kTaus, std::ssize(taus) - task * kTaus);
      parts[task] = sum_over_nodes(categories, all_waves, taus.subspan(task * kTaus, count),
                                   cluster.step, weights, inner);
    });
    add_pairs(parts, sum, execution);
    decltype(Part::sizes) sizes = decltype(Part::sizes)::Zero();
    for (const Part& part : parts) {
      own += part.own;
      sum.row(k) += part.with_rho;
      sizes += part.sizes;
    }
    if (first == 0) negligible = sizes.col(0) * std::exp(-cluster.digits);
    if ((sizes.rightCols(2).rowwise().sum() <= negligible).all()) break;
  }
  sum.row(k + 1).head(k) = sum.diagonal().head(k);
  sum.diagonal().head(k) = own;
  mirror_lower(sum.topRows(k + 1));
  return sum;
}

}  // namespace

Matrix clumped_cluster_information(const CategoryGrid& grid, Dispersion dispersion, double trials,
                                   double tolerance, const Execution& execution) {
  const Index k = grid.size();
  const Cluster cluster(grid, dispersion, trials, tolerance);
  std::vector<Category> categories;
  categories.reserve(k);
  for (Index j = 0; j < k; ++j) {
    execution.checkpoint();
    categories.emplace_back(cluster, grid.probs[j], grid.others[j], grid.multiplicities[j]);
  }

  Matrix information = expected_products(cluster, categories, execution);
  // The part of the score that is linear in x needs only the mean and the covariance of x.
  information.diagonal().head(k).array() += 4 * trials * (1 - (trials - 1) * dispersion.squared);
  information.row(k) *= std::sqrt(dispersion.rest);
  information.col(k) *= std::sqrt(dispersion.rest);
  return information;
}

}  // namespace mixinfer
