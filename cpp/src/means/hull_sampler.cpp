// At each mean on a fine grid, coefficients are drawn uniformly from a triangulated hull and kept
// with probability proportional to their likelihood.
#include <cmath>

#include "means/decomposition.hpp"
#include "means/hull_likelihood.hpp"
#include "means/polynomials.hpp"
#include "means/samplers.hpp"
#include "means/soft_boundary.hpp"
#include "means/triangulation.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// A triangulation grows about tenfold with each further dimension.
constexpr Index kMostDimensions = 5;
constexpr Index kMostRows = 2000;
/// The share of the hull that the likelihood fills falls as a power of their number.
constexpr Index kMostRejectedObservations = 10'000;
constexpr Index kGrid = 50;
/// For one slice.
constexpr double kLeastProposals = 2000;
constexpr double kMostProposals = 3e7;
constexpr const char* kRemedy = "; the Dirichlet prior has no such limit";

/// The models at one mean: the density of row i is f (1 + ratios_i alpha), for alpha in the hull.
struct Fibre {
  Matrix ratios;
  Hull hull;
  /// For a local mixture, which has a hard boundary too.
  std::optional<OrthogonalPolynomials> polynomials;
};

/// Where the family's range is nearer than `half_width`, the support stops just short of it.
Interval moving_support(const Family& family, double mean, double half_width) {
  const auto [low, high] = family.range();
  return {mean - std::min(half_width, 0.98 * (mean - low)),
          mean + std::min(half_width, 0.98 * (high - mean))};
}

Fibre expansion_fibre(const Sample& table, const Family& family, double mean, Interval support,
                      const PosteriorOptions& options, const Execution& execution) {
  Expansion expansion = decompose(family, mean, table, {support, options.kernel, kGrid}, execution);
  const Index rank = (expansion.eigenvalues.array() > 1e-22 * expansion.eigenvalues[0]).count();
  expansion.terms = std::clamp<Index>(rank, 1, options.terms);
  const Matrix weights =
      cell_length(expansion) * expansion.eigenfunctions.leftCols(expansion.terms);
  return {cross_product(scaled_differences(expansion, table.values, 1), weights),
          expansion.hull(options.outside_mass), std::nullopt};
}

Fibre local_fibre(const Sample& table, const Family& family, double mean, Interval support,
                  const PosteriorOptions& options) {
  const Index order = usable_order(family.model(), options.order);
  const OrthogonalPolynomials polynomials(family.model(), mean, order);
  const auto [low, high] = polynomials.offsets(support);
  const Vector offsets = Vector::LinSpaced(kGrid, low, high);
  Matrix taylor(kGrid, order - 1);
  Vector term = offsets;
  for (Index j = 2; j <= order; ++j) taylor.col(j - 2) = term = term.cwiseProduct(offsets) / j;
  return {polynomials.at(table.values).rightCols(order - 1),
          Hull(extreme_expectations(offsets, taylor, 0, {})), polynomials};
}

/// The proposals at one mean. Likelihoods are on the log scale.
struct Slice {
  Interval cell;
  double proposals = 0;
  double largest = -kInfinity;
  /// The sum of the likelihoods over the largest.
  double total = 0;
  /// Each likelihood over its uniform variate: a proposal is accepted under any bound below that.
  std::vector<double> keys = {};

  double log_mass() const { return largest + std::log(total / proposals); }
  double log_bound() const { return largest - std::log(proposals); }
};

// A proposal whose bound already refuses it needs no likelihood. Those that are left stand for the
// others in the total, by the inverse of their chance to be left.
void propose(Slice& slice, const Fibre& fibre, const Triangulation& triangulation,
             HullLikelihood& likelihood, Rng& rng) {
  constexpr Index kBatch = 256;
  // It keeps the total's own noise small.
  constexpr double kMargin = 2;
  Matrix alphas(fibre.ratios.cols(), kBatch);
  triangulation.draw(rng, alphas);
  slice.proposals += kBatch;
  const double floor = slice.largest - kMargin;
  Vector bounds = likelihood.bounds(alphas);
  Vector luck(kBatch);
  Index left = 0;
  for (Index k = 0; k < kBatch; ++k) {
    luck[left] = rng.exponential();
    if (bounds[k] + luck[left] < floor) continue;
    bounds[left] = bounds[k];
    alphas.col(left++) = alphas.col(k);
  }
  const Vector logliks = likelihood.logliks(alphas.leftCols(left));
  bool tightened = false;
  for (Index k = 0; k < left; ++k) {
    if (!tightened && logliks[k] > -kInfinity && bounds[k] - logliks[k] > 1) {
      likelihood.add_tangent(alphas.col(k), logliks[k]);
      tightened = true;
    }
    const double weighted = logliks[k] + std::max(0.0, floor - bounds[k]);
    const double key = logliks[k] + luck[k];
    if (!(std::max(weighted, key) > slice.largest - 30)) continue;
    if (fibre.polynomials && fibre.polynomials->lowest_ratio(alphas.col(k)).value < 0) continue;
    if (logliks[k] > slice.largest) {
      slice.total *= std::exp(slice.largest - logliks[k]);
      slice.largest = logliks[k];
    }
    slice.total += std::exp(weighted - slice.largest);
    if (key > slice.largest) slice.keys.push_back(key);
  }
}

class HullSampler {
 public:
  HullSampler(const Sample& sample, const Family& family, const PosteriorOptions& options,
              const Execution& execution)
      : family_(family),
        options_(options),
        execution_(execution),
        survey_(survey_plain_sample(sample, family.model())),
        table_(Rows(tabulate(sample, execution).value_or(sample), execution).to_sample()),
        half_width_(options.half_width.value_or(0.7 * family.model().sd(survey_.mean, 1))),
        rng_(options.seed) {
    require(half_width_ > 0 && half_width_ < kInfinity, "half_width must be positive; got ",
            half_width_);
    require<LimitExceeded>(
        table_.values.size() <= kMostRows && survey_.observations <= kMostRejectedObservations,
        "rejection cannot handle more than ", kMostRows, " distinct values or ",
        kMostRejectedObservations, " observations", kRemedy);
  }

  MeanPosterior run() {
    march();
    std::vector<double> draws = accepted();
    for (; std::ssize(draws) < options_.effective_size; draws = accepted()) {
      const double growth = 1.1 * options_.effective_size / (std::ssize(draws) + 1.0);
      const double bound = log_bound() - std::log(growth);
      for (Slice& slice : slices_) fill(slice, [&] { return std::exp(slice.largest - bound); });
    }
    const Index size = std::ssize(slices_);
    MeanPosterior result{.half_width = half_width_, .curve = {Vector(size), Vector(size)}};
    double mass = 0;
    for (Index k = 0; k < size; ++k) {
      const Slice& slice = slices_[k];
      const auto [low, high] = slice.cell;
      result.curve.means[k] = (low + high) / 2;
      result.curve.density[k] = std::exp(slice.log_mass() - peak_) / (high - low);
      mass += std::exp(slice.log_mass() - peak_);
    }
    result.curve.density /= mass;
    for (Index k = std::ssize(draws) - 1; k > 0; --k) std::swap(draws[k], draws[rng_.below(k + 1)]);
    result.draws = Vector::Map(draws.data(), std::ssize(draws));
    result.effective_size = static_cast<double>(draws.size());
    return result;
  }

 private:
  double log_bound() const {
    double bound = -kInfinity;
    for (const Slice& slice : slices_) bound = std::max(bound, slice.log_bound());
    return bound;
  }

  std::vector<double> accepted() {
    const double bound = log_bound();
    std::vector<double> draws;
    for (const Slice& slice : slices_) {
      const auto [low, high] = slice.cell;
      const double least = bound + std::log(slice.proposals);
      for (const double key : slice.keys) {
        if (key > least) draws.push_back(low + rng_.uniform() * (high - low));
      }
    }
    return draws;
  }

  /// Outwards from the sample mean, in cells a third of a standard error wide.
  void march() {
    constexpr Index kMostCells = 300;
    const FamilyModel& family = family_.model();
    const double step = 1 / (3 * std::sqrt(survey_.observations));
    const double centre = family.to_scale(survey_.mean, 1);
    // Counts start a cell at a mean of 0.
    const double origin = family.discrete ? step * std::floor(centre / step) : centre;
    for (const Index side : {1, -1}) {
      std::reverse(slices_.begin(), slices_.end());
      for (Index k = side > 0 ? 0 : -1;; k += side) {
        const Interval cell{family.from_scale(origin + k * step, 1),
                            family.from_scale(origin + (k + 1) * step, 1)};
        if (!(cell.high - cell.low > 1e-12 * std::abs(cell.high))) break;
        require<NotIdentified>(std::abs(k) < kMostCells, "the posterior is too wide to sample: ",
                               "the data are too few for a flat prior on the mean", kRemedy);
        if (slices_.emplace_back(slice_on(cell)).log_mass() < peak_ - 9) break;
      }
    }
    std::reverse(slices_.begin(), slices_.end());
  }

  Slice slice_on(Interval cell) {
    // The peak cell holds about an eighth of the posterior, or less.
    const double wanted = options_.effective_size / 6;
    Slice slice{cell};
    fill(slice, [&] {
      if (slice.total == 0) return std::max(kLeastProposals, 2 * slice.proposals);
      const double share = std::min(1.0, std::exp(slice.log_mass() - peak_));
      return std::max(kLeastProposals, slice.proposals * wanted * share / slice.total);
    });
    peak_ = std::max(peak_, slice.log_mass());
    return slice;
  }

  /// Until the slice has the proposals that it then seems to need. Triangulations are large, so
  /// each is made afresh and not kept.
  void fill(Slice& slice, const std::function<double()>& needed) {
    if (slice.proposals >= needed()) return;
    const Interval cell = slice.cell;
    const double mean = (cell.low + cell.high) / 2;
    const Interval support = moving_support(family_, mean, half_width_);
    const Fibre fibre = options_.prior == MeanPrior::local
                            ? local_fibre(table_, family_, mean, support, options_)
                            : expansion_fibre(table_, family_, mean, support, options_, execution_);
    const Triangulation triangulation(fibre.hull, options_.triangulate);
    double log_base = table_.frequencies.dot(family_.log_density(table_.values, mean)) +
                      std::log(cell.high - cell.low);
    if (fibre.polynomials) {
      log_base += triangulation.log_volume() + fibre.polynomials->units().array().log().sum();
    }
    HullLikelihood likelihood(fibre.ratios, table_.frequencies, log_base);
    do {
      execution_.checkpoint({"sampling the posterior", 1.0 * slices_.size()});
      require<LimitExceeded>(needed() < kMostProposals, "rejection accepts too few draws, ",
                             "because the likelihood fills too little of the hull", kRemedy);
      propose(slice, fibre, triangulation, likelihood, rng_);
    } while (slice.proposals < needed());
  }

  const Family& family_;
  const PosteriorOptions& options_;
  const Execution& execution_;
  Survey survey_;
  Sample table_;
  double half_width_;
  Rng rng_;
  std::vector<Slice> slices_;
  double peak_ = -kInfinity;
};

}  // namespace

MeanPosterior sample_hull(const Sample& sample, const Family& family,
                          const PosteriorOptions& options, const Execution& execution) {
  const bool local = options.prior == MeanPrior::local;
  require(local || options.terms >= 1, "terms must be at least 1; got ", options.terms);
  require<LimitExceeded>((local ? options.order - 1 : options.terms) <= kMostDimensions,
                         "a hull of more than ", kMostDimensions,
                         " coefficients is too large to triangulate", kRemedy);
  if (local) require_order(family.model(), options.order, kMostDimensions + 1);
  return HullSampler(sample, family, options, execution).run();
}

}  // namespace mixinfer
