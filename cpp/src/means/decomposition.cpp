// Forming a kernel would square its condition number, so each is decomposed through a factor F with
// kernel F'F.
#include "means/decomposition.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "means/rows.hpp"
#include "numeric/elementary.hpp"
#include "numeric/require.hpp"
#include "numeric/singular.hpp"

namespace mixinfer {
namespace {

/// Past this the squares of a factor's entries overflow.
constexpr double kLargestEntry = 1e140;

void require_representable(const Matrix& factor) {
  require(factor.cwiseAbs().sum() < kLargestEntry,
          "the kernel overflows, because the support or the data reach too many standard "
          "deviations from the mean");
}

Vector grid_of(const FamilyModel& family, const ExpansionOptions& options) {
  const auto [low, high] = options.support;
  Vector means = Vector::LinSpaced(options.grid, low, high);
  if (options.spacing == Spacing::stabilised) {
    means.setLinSpaced(family.to_scale(low, 1), family.to_scale(high, 1));
    for (double& mean : means) mean = family.from_scale(mean, 1);
  }
  means[0] = low;
  means[options.grid - 1] = high;
  require(std::adjacent_find(means.begin(), means.end(), std::greater_equal()) == means.end(),
          "the support (", low, ", ", high, ") is too narrow to hold ", options.grid, " means");
  return means;
}

/// Each entry of the data's factor rests on a difference of two kernels. On a narrow support their
/// rounding is far above the entry's own, and would pass for many more terms.
double squared_rounding(const Expansion& expansion, const Block& block) {
  const FamilyModel& family = expansion.family.model();
  const Vector density = family.density(Vector::Map(block.x, block.size), expansion.mean);
  Block::Buffer kernels;
  family.kernels(block, expansion.mean, kernels.data());
  double sum = 0;
  for (Index i = 0; i < block.size; ++i) {
    const double error = kEpsilon / 2 * kernels[i];
    if (density[i] > 0) sum += block.counts[i] * density[i] * error * error;
  }
  return sum * expansion.means.size();
}

void append_data_factor(const Expansion& expansion, const Sample& sample, TallMatrix& factor,
                        const Execution& execution) {
  for (Index first = 0; first < sample.values.size(); first += Block::kSize) {
    execution.checkpoint({"expanding", 1.0 * first, 1.0 * sample.values.size()});
    const Block block(sample, first);
    Matrix columns = scaled_differences(expansion, Vector::Map(block.x, block.size), 0.5);
    const Eigen::RowVectorXd roots = Vector::Map(block.counts, block.size).cwiseSqrt();
    columns.array().rowwise() *= roots.array();
    require_representable(columns);
    factor.append_transposed(columns, squared_rounding(expansion, block));
  }
}

// The kernel is the series of c_k (eta1 eta2 / V)^k with c_k = (1 + (k - 1) v2) c_(k-1) / k, whose
// first term is the score's.
void append_integral_factor(const Expansion& expansion, TallMatrix& factor,
                            const Execution& execution) {
  constexpr Index kRows = 64;
  const VarianceFunction& variance = expansion.family.variance();
  const Eigen::RowVectorXd offsets =
      (expansion.means.array() - expansion.mean) / std::sqrt(variance(expansion.mean));
  require(variance.quadratic * offsets.cwiseAbs2().maxCoeff() < 1 - 1e-4,
          "the integral kernel diverges unless the support lies within ",
          std::sqrt(variance(expansion.mean) / variance.quadratic),
          " of the mean; use the data kernel");
  Eigen::RowVectorXd term = offsets;
  if (!expansion.orthogonal) factor.append(term);
  double largest = 0;
  Matrix rows(kRows, offsets.size());
  for (Index k = 1; term.cwiseAbs().maxCoeff() > 1e-17 * largest;) {
    execution.checkpoint();
    for (Index row = 0; row < kRows; ++row, ++k) {
      // For the binomial the series ends, though rounding may leave a trace.
      const double growth = 1 + k * variance.quadratic;
      term.array() *= offsets.array() * std::sqrt(growth > 1e-14 ? growth / (k + 1) : 0);
      rows.row(row) = term;
    }
    require_representable(rows);
    largest = std::max(largest, rows.cwiseAbs().maxCoeff());
    factor.append(rows);
  }
}

}  // namespace

Matrix scaled_differences(const Expansion& expansion, const VectorView& x, double power) {
  const Family& family = expansion.family;
  const Index size = x.size();
  const Vector log_density = family.log_density(x, expansion.mean);
  const Vector ones = Vector::Ones(size);
  const RowSpan rows{x.data(), ones.data(), nullptr, size};
  Vector central(size);
  family.model().kernels(rows, expansion.mean, central.data());
  const double slope = expansion.orthogonal ? 1 / family.variance()(expansion.mean) : 0;
  const Vector scales = ((1 - power) * log_density).unaryExpr([](double v) { return std::exp(v); });
  Matrix columns(expansion.means.size(), size);
  for (Index g = 0; g < columns.rows(); ++g) {
    double* out = columns.data() + g * size;
    family.model().kernels(rows, expansion.means[g], out);
    vectorized([=, x = x.data(), central = central.data(), log_density = log_density.data(),
                scales = scales.data(), mean = expansion.mean,
                tilt = slope * (expansion.means[g] - expansion.mean)] {
      MIXINFER_SIMD
      for (Index i = 0; i < size; ++i) {
        const double log_ratio = out[i] - central[i];
        // The scale can underflow where the ratio overflows, so a rise is taken from its top.
        const double top = simd::exp((1 - power) * log_density[i] + log_ratio);
        const double fall = simd::expm1(-std::abs(log_ratio));
        const double scale = scales[i];
        out[i] = (log_ratio > 0 ? -top : scale) * fall - scale * tilt * (x[i] - mean);
      }
    });
  }
  for (Index i = 0; i < size; ++i) {
    if (log_density[i] == -kInfinity) columns.col(i).setZero();
  }
  return columns;
}

double cell_length(const Expansion& expansion) {
  const Vector& means = expansion.means;
  return (means[means.size() - 1] - means[0]) / means.size();
}

Expansion decompose(const Family& family, double mean, const Sample& sample,
                    const ExpansionOptions& options, const Execution& execution) {
  Expansion expansion{.family = family,
                      .mean = mean,
                      .orthogonal = options.orthogonal,
                      .terms = options.grid,
                      .means = grid_of(family.model(), options)};
  TallMatrix factor(options.grid);
  if (options.kernel == Kernel::data) {
    append_data_factor(expansion, sample, factor, execution);
  } else {
    append_integral_factor(expansion, factor, execution);
  }
  SingularSystem system = factor.singular_system(execution);
  expansion.eigenvalues = cell_length(expansion) * system.values.cwiseAbs2();
  const double scale = 1 / std::sqrt(cell_length(expansion));
  // A sign is arbitrary; this one makes plots repeatable.
  const Eigen::RowVectorXd scales =
      system.vectors.bottomRows(1).unaryExpr([=](double end) { return end < 0 ? -scale : scale; });
  expansion.eigenfunctions = std::move(system.vectors);
  expansion.eigenfunctions.array().rowwise() *= scales.array();
  return expansion;
}

}  // namespace mixinfer
