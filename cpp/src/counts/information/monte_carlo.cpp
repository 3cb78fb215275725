// Monte Carlo samples only what the unknown labels add to the covariance.
//
// Let A be the sampled information and C the complete-data information of the same draws, on the
// scale where the mean of C is the identity. The estimate is the inverse of
//
//     I + A^-1 - C^-1.
//
// It is exact for components that do not overlap, it has the rank of A, and its error in every
// direction is in proportion to the information there, however small.
#include <algorithm>
#include <cmath>

#include "counts/information/covariance.hpp"
#include "counts/information/sampled_scores.hpp"
#include "counts/model_kind.hpp"
#include "numeric/cholesky.hpp"
#include "numeric/parallel.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kDrawsPerBlock = 256;
constexpr double kDefaultSamplingSeconds = 1.2;
constexpr double kMaxSeconds = 600;
/// The relative error of the standard errors at which sampling stops early.
constexpr double kSettledEstimate = 1e-4;
constexpr double kSettledEntries = 2e-3;
/// Memberships below about this are thinned. That adds less than its square to any eigenvalue, so
/// it is given up where the least is below `kLeastThinned`.
constexpr double kFaintMembership = 2e-3;
constexpr double kLeastThinned = 3e-4;

double seconds_per_draw(const Model& model) {
  const auto s = static_cast<double>(model.components());
  const auto k = static_cast<double>(model.categories());
  return 1e-9 * (60 + 15 * k + s * (20 + 0.6 * k)) +
         SampledScores::seconds_per_draw(model.components(), model.categories());
}

/// The work is cut into streams, and the error comes from the spread of batches of them. A large
/// matrix needs few, since the largest error of so many entries errs on the high side. A single
/// batch is half of the draws, and the other half would mirror it.
struct Design {
  explicit Design(const Model& model)
      : size(model.components() * model.categories()),
        streams(size <= 128   ? 16
                : size <= 512 ? 8
                              : 4),
        batches(size <= 128   ? 16
                : size <= 512 ? 4
                              : 1),
        least_draws(
            static_cast<double>(streams * std::max<Index>((size <= 1500 ? 6 : 4) * size, 1024))) {}

  double estimating_seconds() const {
    return 9e-11 * std::pow(static_cast<double>(size), 3) * static_cast<double>(batches + 1);
  }

  Index size;
  Index streams;
  Index batches;
  double least_draws;
};

/// A matrix in theta, with its standard errors unless it is singular.
struct Estimate {
  Matrix matrix;
  Vector errors;
  /// From below, beside the complete-data information.
  double least_eigenvalue = 0;
};

double standard_error(double squares, const std::vector<Estimate>& estimates) {
  const auto batches = static_cast<double>(estimates.size() - 1);
  return std::sqrt(squares / batches / std::max(batches - 1, 1.0));
}

/// From the spread of the batches about the last estimate, which pools them. So it holds their bias
/// too.
double entry_error(const std::vector<Estimate>& estimates, const Vector& scale) {
  const Matrix& pooled = estimates.back().matrix;
  double largest = 0;
  for (Index i = 0; i < pooled.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double unit = scale[i] * scale[j];
      if (!(unit > 0 && unit < kInfinity)) continue;
      double squares = 0;
      for (const Estimate& batch : estimates)
        squares += std::pow(batch.matrix(i, j) - pooled(i, j), 2);
      largest = std::max(largest, squares / unit);
    }
  }
  return standard_error(largest, estimates);
}

double relative_error(const std::vector<Estimate>& estimates) {
  const Vector& pooled = estimates.back().errors;
  Vector squares = Vector::Zero(pooled.size());
  for (const Estimate& batch : estimates) {
    // Where a batch is singular, no digit can be vouched for.
    if (batch.errors.size() == 0 || pooled.size() == 0) return 1;
    squares += (batch.errors - pooled).cwiseQuotient(floored(pooled)).cwiseAbs2();
  }
  return standard_error(squares.maxCoeff(), estimates);
}

Matrix sampled_inverse(Matrix matrix, const Execution& execution) {
  const Cholesky factor = Cholesky::consuming(std::move(matrix), execution);
  require<NotConverged>(factor.positive_definite(),
                        "Monte Carlo drew too few different clusters; give a smaller tol");
  return factor.inverse(execution);
}

/// The estimate needs no inverse of A, which may be singular. Scale A to a diagonal of at most 1,
/// so that small rows keep their digits, and let G^-1 be I plus the block diagonal C^-1 - I on that
/// scale. Two Woodbury steps then give G ((A + I)^-1 + G - I)^-1 G - G.
Matrix calibrated(SampledScores::Means means, const Execution& execution) {
  Matrix matrix = std::move(means.observed);
  const Vector scale = matrix.diagonal().cwiseMax(0.0).cwiseMin(1.0).cwiseSqrt();
  const Vector unscale = (scale.array() > 0).select(scale.cwiseInverse(), 0);
  matrix = unscale.asDiagonal() * matrix * unscale.asDiagonal();
  matrix.diagonal().array() += 1;
  matrix = sampled_inverse(std::move(matrix), execution);

  std::vector<Matrix>& blocks = means.complete;
  const Index k = blocks[0].rows();
  for (Index l = 0; l < std::ssize(blocks); ++l) {
    Matrix& block = blocks[l];
    const auto own = scale.segment(l * k, k);
    block.diagonal().array() += (own.array() == 0).cast<double>();
    block = sampled_inverse(std::move(block), execution);
    block = own.asDiagonal() * block * own.asDiagonal();
    block.diagonal().array() += 1 - own.array().square();
    block = sampled_inverse(std::move(block), execution);
    matrix.block(l * k, l * k, k, k) += block - Matrix::Identity(k, k);
  }
  matrix = sampled_inverse(std::move(matrix), execution);

  for (Index a = 0; a < std::ssize(blocks); ++a) {
    for (Index b = 0; b <= a; ++b) {
      execution.checkpoint();
      auto part = matrix.block(a * k, b * k, k, k);
      const Matrix half = product(blocks[a], part);
      part.setZero();
      if (a == b) part -= blocks[a];
      add_product(half, blocks[b], part);
    }
  }
  mirror_lower(matrix);
  matrix = scale.asDiagonal() * matrix * scale.asDiagonal();
  return matrix;
}

/// In root coordinates, where a weight's score is its component's v along sqrt(p). The matrix is
/// its own scale, since each row is accurate beside its own diagonal entry.
Curvature sampled_curvature(const Model& model, const Vector& complete, const Matrix& information) {
  const Index k = model.categories();
  const Index size = information.rows();
  Matrix dense = zeros(complete.size(), complete.size());
  dense.topLeftCorner(size, size) = information;
  for (Index l = 0; l < model.components(); ++l) {
    const Index known = size + l;
    const Matrix roots = model.probs().row(l).cwiseSqrt();
    dense.row(known).head(known) = product(roots, dense.block(l * k, 0, k, known));
    dense.col(known).head(known) = dense.row(known).head(known).transpose().eval();
    dense(known, known) = dense.row(known).segment(l * k, k).dot(roots.row(0));
  }
  const Vector scale = complete.cwiseSqrt();
  dense = scale.asDiagonal() * dense * scale.asDiagonal();
  Vector diagonal = (dense.diagonal().array() > 0).select(dense.diagonal(), complete);
  dense.diagonal() -= diagonal;
  return {std::move(diagonal), std::move(dense)};
}

class Sampler {
 public:
  Sampler(const Model& model, const ClusterSizes& sizes, std::uint64_t seed)
      : model_(model),
        design_(model),
        proposal_(model, sizes),
        sample_(sizes),
        complete_(complete_information(model, sizes)),
        faint_(kFaintMembership * static_cast<double>(model.components())) {
    if (!worth_thinning()) faint_ = 0;
    for (Index stream = 0; stream < design_.streams; ++stream)
      generators_.emplace_back(seed, stream);
  }

  /// From at least this many draws in all.
  Information estimate(double draws, const Execution& execution) {
    add_draws(draws, execution);
    // The last is from all the draws.
    std::vector<Estimate> estimates(design_.batches + 1);
    Curvature whole;
    const auto run = [&](Index batch, const Execution& inner) {
      Curvature own = curvature_of(batch, inner);
      estimates[batch] = describe(own, inner);
      if (batch == design_.batches) whole = std::move(own);
    };
    parallel_for({design_.batches + 1, {}, design_.estimating_seconds()}, execution, run);
    if (faint_ > 0 && estimates.back().least_eigenvalue < kLeastThinned) {
      faint_ = drawn_ = 0;
      estimates.clear();
      return estimate(draws, execution);
    }

    // Batches can agree because all of them missed an outcome.
    const double unseen = 64 * kEpsilon + proposal_.resolution(drawn_);
    const Information approximate(model_, {complete_}, InformationMethod::approximate);
    return {model_, std::move(whole), InformationMethod::monte_carlo,
            unseen + entry_error(estimates, approximate.matrix().diagonal()),
            unseen + relative_error(estimates)};
  }

 private:
  /// Thinning must save much of the time, and blur less than one draw does anyway.
  bool worth_thinning() const {
    const double blur =
        3 * kFaintMembership * static_cast<double>(design_.size) / design_.least_draws;
    if (proposal_.resolution(design_.least_draws) < blur) return false;
    constexpr Index kRows = 64;
    Rng rng(0);
    Proposal::Draws draws = proposal_.draw(kRows, 0.5 / kRows, 1.0 / kRows, rng);
    thin_faint_ratios(draws, faint_, rng);
    const Index k = model_.categories();
    double saved = 0;
    for (const auto& ratios : draws.ratios.rowwise()) {
      saved += SampledScores::seconds_per_draw(ratios.size(), k) -
               SampledScores::seconds_per_draw((ratios.array() > 0).count(), k);
    }
    return saved / kRows > 0.4 * seconds_per_draw(model_);
  }

  void add_draws(double wanted, const Execution& execution) {
    if (drawn_ == 0) sums_ = std::vector(design_.streams, SampledScores(model_));
    const auto each = static_cast<Index>(std::max(wanted - drawn_, 0.0)) / design_.streams + 1;
    const double spacing = 1 / static_cast<double>(each);
    const auto run = [&](Index stream, const Execution& inner) {
      Rng& rng = generators_[stream];
      const double start = rng.uniform();
      for (Index done = 0; done < each; done += kDrawsPerBlock) {
        inner.checkpoint();
        const double first = (static_cast<double>(done) + start) * spacing;
        auto draws = proposal_.draw(std::min(kDrawsPerBlock, each - done), first, spacing, rng);
        if (faint_ > 0) thin_faint_ratios(draws, faint_, rng);
        sums_[stream].add(draws, inner);
      }
    };
    const auto added = static_cast<double>(each * design_.streams);
    parallel_for({design_.streams, "Monte Carlo", added * seconds_per_draw(model_)}, execution,
                 run);
    drawn_ += added;
  }

  Curvature curvature_of(Index batch, const Execution& execution) const {
    const Index stride = batch < design_.batches ? std::max<Index>(design_.batches, 2) : 1;
    std::vector<const SampledScores*> parts;
    for (Index i = batch % design_.batches; i < design_.streams; i += stride) {
      parts.push_back(&sums_[i]);
    }
    auto means = SampledScores::means(parts, sample_.trials / sample_.clusters, execution);
    return sampled_curvature(model_, complete_, calibrated(std::move(means), execution));
  }

  Estimate describe(const Curvature& curvature, const Execution& execution) const {
    Estimate estimate{theta_matrix(model_, curvature, execution), {}};
    Tangent tangent(model_, curvature.diagonal);
    if (!tangent.informed) return estimate;
    const auto covariance = dense_covariance(std::move(tangent), curvature, execution);
    const double least = covariance->least_eigenvalue();
    if (least > kRoundingLevel) estimate.errors = covariance->variances(execution).cwiseSqrt();
    estimate.least_eigenvalue =
        least * curvature.diagonal.cwiseQuotient(floored(complete_)).minCoeff();
    return estimate;
  }

  const Model& model_;
  Design design_;
  Proposal proposal_;
  SampleSize sample_;
  Vector complete_;
  /// The ratio below which a component is thinned from a draw.
  double faint_;
  double drawn_ = 0;
  std::vector<Rng> generators_;
  std::vector<SampledScores> sums_;
};

}  // namespace

double sampling_seconds(const Model& model) {
  if (model.layout().theta_size() > kMaxDenseParameters) return kInfinity;
  const Design design(model);
  return design.least_draws * seconds_per_draw(model) + design.estimating_seconds();
}

Information sampled_information(const Model& model, const ClusterSizes& sizes,
                                const InformationOptions& options, const Execution& execution) {
  require<LimitExceeded>(sampling_seconds(model) < kInfinity, "Monte Carlo for ",
                         model.layout().theta_size(), " parameters is past the limit of ",
                         kMaxDenseParameters, "; use the observed information");
  const double least = Design(model).least_draws;
  const double most =
      (options.tolerance ? kMaxSeconds : kDefaultSamplingSeconds) / seconds_per_draw(model);
  Sampler sampler(model, sizes, options.seed);
  // A pilot is worth its estimate only where it is a small part of the whole.
  double wanted = options.tolerance || most > 8 * least ? least : std::max(least, most);
  while (true) {
    const double drawn = wanted;
    Information result = sampler.estimate(drawn, execution);
    if (!options.tolerance && drawn >= most) return result;
    // A singular matrix has no standard errors to settle, so its entries decide.
    const double excess = options.tolerance ? result.error() / *options.tolerance
                          : result.identified(execution)
                              ? result.relative_error(execution) / kSettledEstimate
                              : result.error() / kSettledEntries;
    if (excess <= 1) return result;
    wanted = std::max(2.0, 1.5 * excess * excess) * drawn;
    require<LimitExceeded>(!options.tolerance || wanted <= most,
                           "Monte Carlo cannot reach tol=", options.tolerance.value_or(0),
                           " in a reasonable time; it can reach about ",
                           rounded(2 * result.error() * std::sqrt(drawn / most)));
    wanted = std::min(wanted, most);
  }
}

}  // namespace mixinfer
