#include <cmath>

#include "means/decomposition.hpp"
#include "means/rows.hpp"
#include "means/soft_boundary.hpp"
#include "means/survey.hpp"
#include "numeric/exponentiate.hpp"
#include "numeric/parallel.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kLargestGrid = 500;
constexpr double kDefaultShare = 0.9999;

void check_options(const FamilyModel& family, double mean, const ExpansionOptions& options) {
  family.require_inner_mean(mean);
  const auto [low, high] = options.support;
  family.require_mean(low, "each end of the support");
  family.require_mean(high, "each end of the support");
  require(low <= mean && mean <= high && low < high, "the support (", low, ", ", high,
          ") is a range of means, and must hold the mean ", mean);
  require(options.grid >= 2 && options.grid <= kLargestGrid, "grid must lie between 2 and ",
          kLargestGrid, "; got ", options.grid);
  require(!options.terms || (*options.terms >= 1 && *options.terms <= options.grid),
          "terms must lie between 1 and the grid's ", options.grid);
  require(!(options.terms && options.share), "give terms or share, not both");
  require(options.tolerance > 0, "tolerance must be positive; got ", options.tolerance);
}

/// The maximum-likelihood weights on the grid.
Vector fitted_weights(const Expansion& expansion, const Sample& sample,
                      const Execution& execution) {
  Vector weights = Vector::Zero(expansion.means.size());
  // They only say where errors are measured, so the first summary of a large sample serves.
  with_fewest_rows(sample, expansion.family.model(), execution, [&](const Rows& rows, auto) {
    const RowSpan span = rows.span();
    Matrix columns(weights.size(), span.size);
    for (Index g = 0; g < weights.size(); ++g) {
      expansion.family.model().kernels(span, expansion.means[g], &columns(g, 0));
    }
    Matrix scaled = columns.transpose();
    for (auto row : scaled.rowwise()) row.array() -= row.maxCoeff();
    exponentiate(scaled);
    require(scaled.allFinite(), "no mean on the grid could have given some of the data");
    weights = mixing_weights(scaled, rows.counts(), execution).weights;
    return true;
  });
  return weights;
}

/// Fills in what the data say of the expansion's error.
void measure_errors(Expansion& expansion, const Sample& sample, const Execution& execution) {
  const Family& family = expansion.family;
  const Index grid = expansion.means.size();
  const MixingDistribution fitted{expansion.means, fitted_weights(expansion, sample, execution)};
  const Vector alpha = cross_product(expansion.eigenfunctions, fitted.weights);
  const Vector loadings = cell_length(expansion) * alpha;
  expansion.loglik_errors = Vector::Zero(grid + 1);
  for (Index first = 0; first < sample.values.size(); first += Block::kSize) {
    execution.checkpoint({"measuring the error", 1.0 * first, 1.0 * sample.values.size()});
    const Block block(sample, first);
    const auto x = Vector::Map(block.x, block.size);
    const Matrix terms =
        cross_product(expansion.eigenfunctions, scaled_differences(expansion, x, 0));
    const Vector exact = mixture_log_density(family, fitted, x).array().exp();
    Vector remainder = Vector::Zero(block.size);
    for (Index k = grid - 1; k >= 0; --k) {
      remainder += loadings[k] * terms.row(k);
      expansion.loglik_errors[k] += vectorized([&, rest = remainder.data(), f = exact.data()] {
        double sum = 0;
        MIXINFER_SIMD_SUM(sum)
        for (Index i = 0; i < block.size; ++i) {
          const double error = rest[i] < f[i] ? std::abs(simd::log1p(-rest[i] / f[i])) : kInfinity;
          sum += block.counts[i] > 0 ? block.counts[i] * error : 0;
        }
        return sum;
      });
    }
  }
}

/// Fills in the data kernel's norms of f' and of the largest d.
void measure_norms(Expansion& expansion, const Sample& sample) {
  const FamilyModel& family = expansion.family.model();
  const Vector log_density = expansion.family.log_density(sample.values, expansion.mean);
  double score_squares = 0;
  double outside_squares = 0;
  Block::Buffer central, peaks;
  for (Index first = 0; first < sample.values.size(); first += Block::kSize) {
    const Block block(sample, first);
    family.kernels(block, expansion.mean, central.data());
    family.kernels(block, block.x, peaks.data());
    for (Index i = 0; i < block.size; ++i) {
      if (block.counts[i] == 0) continue;
      const double weight = block.counts[i] * std::exp(log_density[first + i]);
      const double score = (block.x[i] - expansion.mean) / family.variance(expansion.mean);
      const double rise =
          family.has_mean(block.x[i]) ? std::expm1(peaks[i] - central[i]) : kInfinity;
      score_squares += weight * score * score;
      outside_squares += weight > 0 ? weight * std::max(1.0, rise * rise) : kInfinity;
    }
  }
  expansion.score_norm = std::sqrt(score_squares);
  expansion.outside_norm = std::sqrt(outside_squares);
}

Index terms_within(const Expansion& expansion, double tolerance) {
  Index terms = 1;
  while (!(expansion.loglik_errors[terms] <= tolerance)) ++terms;
  return terms;
}

Index chosen_terms(const Expansion& expansion, const ExpansionOptions& options) {
  if (options.terms) return *options.terms;
  if (options.share || expansion.loglik_errors.size() == 0) {
    return expansion.terms_for_share(options.share.value_or(kDefaultShare));
  }
  return terms_within(expansion, options.tolerance);
}

Interval offset_limits(const Expansion& expansion) {
  const Interval range = expansion.family.range();
  return {range.low - expansion.mean, range.high - expansion.mean};
}

}  // namespace

Expansion expand(const Family& family, double mean, const Sample& sample,
                 const ExpansionOptions& options, const Execution& execution) {
  check_options(family.model(), mean, options);
  const bool has_data = sample.values.size() > 0;
  require(has_data || options.kernel == Kernel::integral,
          "the data kernel needs the data x; without them use the integral kernel");
  if (has_data) survey_plain_sample(sample, family.model());
  const std::optional<Sample> table = tabulate(sample, execution);
  const Sample& source = table ? *table : sample;
  Expansion expansion = decompose(family, mean, source, options, execution);
  expansion.score_norm = 1 / std::sqrt(family.variance()(mean));
  if (options.kernel == Kernel::data) measure_norms(expansion, source);
  if (has_data) measure_errors(expansion, source, execution);
  expansion.terms = chosen_terms(expansion, options);
  return expansion;
}

EffectiveTerms effective_terms(const Family& family, double mean, const Sample& sample,
                               const std::vector<Interval>& supports,
                               const ExpansionOptions& options, const Execution& execution) {
  require(!options.terms, "effective_terms chooses the terms itself");
  std::vector choices(supports.size(), options);
  for (std::size_t k = 0; k < supports.size(); ++k) {
    choices[k].support = supports[k];
    check_options(family.model(), mean, choices[k]);
  }
  survey_plain_sample(sample, family.model());
  const std::optional<Sample> table = tabulate(sample, execution);
  const Sample& source = table ? *table : sample;
  const Index size = std::ssize(supports);
  EffectiveTerms result{IntVector(size), IntVector(size)};
  const double seconds = 4e-8 * size * options.grid * (source.values.size() + options.grid);
  parallel_for({size, "expanding", seconds}, execution, [&](Index k, const Execution& inner) {
    Expansion expansion = decompose(family, mean, source, choices[k], inner);
    measure_errors(expansion, source, inner);
    result.by_share[k] = expansion.terms_for_share(options.share.value_or(kDefaultShare));
    result.by_likelihood[k] = terms_within(expansion, options.tolerance);
  });
  return result;
}

Vector Expansion::shares() const {
  Vector sums = Vector::Zero(eigenvalues.size() + 1);
  for (Index k = 0; k < eigenvalues.size(); ++k) sums[k + 1] = sums[k] + eigenvalues[k];
  const double total = sums[eigenvalues.size()];
  return total > 0 ? Vector(sums / total) : Vector::Ones(sums.size());
}

Index Expansion::terms_for_share(double share) const {
  require(share > 0 && share <= 1, "share must be above 0 and at most 1; got ", share);
  return std::max<Index>(1, (shares().array() < share).count());
}

Matrix Expansion::functions(const VectorView& x) const {
  const Matrix weights = cell_length(*this) * eigenfunctions.leftCols(terms);
  Matrix result = Matrix::Zero(x.size(), terms);
  for (Index first = 0; first < x.size(); first += Block::kSize) {
    const Index size = std::min(Block::kSize, x.size() - first);
    add_cross_product(scaled_differences(*this, x.segment(first, size), 0), weights,
                      result.middleRows(first, size));
  }
  return result;
}

// Lagrange's polynomial through the nearest grid points.
Vector Expansion::coefficients(const MixingDistribution& mixing) const {
  const Index grid = means.size();
  const Index nodes = std::min<Index>(8, grid);
  mixing.check(family);
  Vector alpha = Vector::Zero(terms);
  for (Index k = 0; k < mixing.means.size(); ++k) {
    const double at = mixing.means[k];
    const double slack = 1e-9 * (means[1] - means[0]);
    require(at >= means[0] - slack && at <= means[grid - 1] + slack, "the mixing's mean ", at,
            " lies outside the support (", means[0], ", ", means[grid - 1], ")");
    const Index above = std::upper_bound(means.begin(), means.end(), at) - means.begin();
    const Index first = std::clamp<Index>(above - nodes / 2, 0, grid - nodes);
    for (Index g = first; g < first + nodes; ++g) {
      double weight = mixing.weights[k];
      for (Index other = first; other < first + nodes; ++other) {
        if (other != g) weight *= (at - means[other]) / (means[g] - means[other]);
      }
      alpha += weight * eigenfunctions.row(g).head(terms);
    }
  }
  return alpha;
}

Vector Expansion::density(const VectorView& x, const VectorView& coefficients) const {
  require(coefficients.size() == terms && coefficients.allFinite(), "the expansion needs ", terms,
          " finite coefficients; got ", coefficients.size());
  return family.model().density(x, mean) + product(functions(x), coefficients);
}

Approximation Expansion::approximation(const VectorView& x) const {
  Approximation result{x, means, family.model().densities(x, means), {}};
  const Matrix kept = product(functions(x), eigenfunctions.leftCols(terms).transpose());
  result.approximate = result.exact - (scaled_differences(*this, x, 0).transpose() - kept);
  return result;
}

// The squared norm of the remainder at eta is the sum of lambda_j e_j(eta)^2 over the dropped
// terms, and a norm is convex. Mass outside adds its own d, and lets the mean inside stray along
// f'.
double Expansion::error_bound(double outside_mass) const {
  require_outside_mass(outside_mass);
  const Index dropped = eigenvalues.size() - terms;
  const Matrix squares = eigenfunctions.rightCols(dropped).cwiseAbs2();
  // Eigenvalues below this share of the sum are lost in rounding, and may stand as 0.
  const double lost = dropped > 0 ? 1e-28 * eigenvalues.sum() / cell_length(*this) : 0;
  const double inside =
      lost + (squares * eigenvalues.tail(dropped).asDiagonal()).rowwise().sum().maxCoeff();
  if (outside_mass == 0) return inside;
  const auto [low, high] = offset_limits(*this);
  const double stray =
      std::min((means.array() - mean).abs().maxCoeff(), outside_mass * std::max(-low, high));
  const double norm =
      std::sqrt(inside) + outside_mass * outside_norm + (orthogonal ? stray * score_norm : 0);
  return norm * norm;
}

Hull Expansion::hull(double outside_mass) const {
  return Hull(extreme_expectations(means.array() - mean, eigenfunctions.leftCols(terms),
                                   outside_mass, offset_limits(*this)));
}

}  // namespace mixinfer
