// Monte Carlo samples only what the unknown labels add to the covariance.
//
// Under component l, v_l = (x - m p_l) / sqrt(mean size * p_l) + sqrt(p_l) holds the scores of both
// p_l and w_l, and its second moment is the identity. Let A be the sampled information on that
// scale and C the complete-data information of the same draws. The estimate is the inverse of
//
//     I + A^-1 - C^-1.
//
// It is exact for components that do not overlap, it has the rank of A, and its error in every
// direction is in proportion to the information there, however small.
#include <algorithm>
#include <cmath>

#include "counts/information/proposal.hpp"
#include "counts/model_kind.hpp"
#include "numeric/cholesky.hpp"
#include "numeric/parallel.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kDrawsPerBlock = 128;
constexpr double kDefaultSamplingSeconds = 1.2;
constexpr double kMaxSeconds = 600;
/// The relative error of the standard errors at which sampling stops early.
constexpr double kSettledEstimate = 1e-4;
constexpr double kSettledEntries = 2e-3;

double seconds_per_draw(const Model& model) {
  const auto s = static_cast<double>(model.components());
  const auto k = static_cast<double>(model.categories());
  return 1e-9 * (60 + 20 * k + s * (s + 1.5 * k) + (s + 1) * s * k * k / 90);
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
    return 1.2e-10 * std::pow(static_cast<double>(size), 3) * static_cast<double>(batches + 1);
  }

  Index size;
  Index streams;
  Index batches;
  double least_draws;
};

/// The lower triangles of A and of each component's block of C, side by side, times `draws`.
struct Sums {
  Matrix observed;
  Matrix complete;
  double draws = 0;

  Sums& operator+=(const Sums& other) {
    observed += other.observed;
    complete += other.complete;
    draws += other.draws;
    return *this;
  }
};

/// A matrix in theta, with its standard errors unless it is singular.
struct Estimate {
  Matrix matrix;
  Vector errors;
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

Matrix sampled_inverse(const Matrix& matrix, const Execution& execution) {
  const Cholesky factor(matrix, execution);
  require<NotConverged>(factor.positive_definite(),
                        "Monte Carlo drew too few different clusters; give a smaller tol");
  return factor.inverse(execution);
}

/// The sum of a' b(first, rows) over runs of the rows of a, where that is symmetric.
template <class Rows>
Matrix symmetric_product(const Matrix& a, const Rows& b, const Execution& execution) {
  Matrix sum = Matrix::Zero(a.cols(), a.cols());
  for (Index first = 0; first < a.rows(); first += kDrawsPerBlock) {
    execution.checkpoint();
    const Index rows = std::min(kDrawsPerBlock, a.rows() - first);
    add_lower_cross_product(a.middleRows(first, rows), b(first, rows), sum);
  }
  mirror_lower(sum);
  return sum;
}

class Sampler {
 public:
  Sampler(const Model& model, const ClusterSizes& sizes, std::uint64_t seed)
      : model_(model),
        design_(model),
        proposal_(model, sizes),
        complete_(complete_information(model, sizes)),
        roots_(model.parameters().head(design_.size)) {
    const SampleSize sample(sizes);
    mean_size_ = sample.trials / sample.clusters;
    for (Index i = 0; i < design_.size; ++i) {
      const bool free = roots_[i] > 0 && model.weights()[i / model.categories()] > 0;
      roots_[i] = free ? std::sqrt(std::max(roots_[i], kFloor)) : 0;
    }
    scales_ = (roots_.array() > 0).select((std::sqrt(mean_size_) * roots_).cwiseInverse(), 0);
    for (Index stream = 0; stream < design_.streams; ++stream) {
      generators_.emplace_back(seed, stream);
      sums_.push_back({Matrix::Zero(design_.size, design_.size),
                       Matrix::Zero(model.categories(), design_.size)});
    }
  }

  void add_draws(double draws, const Execution& execution) {
    const auto each = static_cast<Index>(draws) / design_.streams + 1;
    const double spacing = 1 / static_cast<double>(each);
    const auto run = [&](Index stream, const Execution& inner) {
      Rng& rng = generators_[stream];
      const double start = rng.uniform();
      for (Index done = 0; done < each; done += kDrawsPerBlock) {
        inner.checkpoint();
        const double first = (static_cast<double>(done) + start) * spacing;
        add(proposal_.draw(std::min(kDrawsPerBlock, each - done), first, spacing, rng),
            sums_[stream]);
      }
    };
    parallel_for({design_.streams, "Monte Carlo", draws * seconds_per_draw(model_)}, execution,
                 run);
  }

  Information estimate(const Execution& execution) const {
    // The last is from all the draws.
    std::vector<Estimate> estimates(design_.batches + 1);
    Curvature whole;
    const auto run = [&](Index batch, const Execution& inner) {
      const Index first = batch % design_.batches;
      const Index stride = batch < design_.batches ? std::max<Index>(design_.batches, 2) : 1;
      Sums sums = sums_[first];
      for (Index i = first + stride; i < design_.streams; i += stride) sums += sums_[i];
      Curvature own = curvature(calibrated(std::move(sums), inner));
      if (batch == design_.batches) whole = own;
      const Information part(model_, std::move(own), InformationMethod::monte_carlo);
      estimates[batch].matrix = part.matrix(inner);
      if (part.identified(inner)) estimates[batch].errors = part.variances(inner).cwiseSqrt();
    };
    parallel_for({design_.batches + 1, {}, design_.estimating_seconds()}, execution, run);

    // Batches can agree because all of them missed an outcome.
    const double draws = sums_[0].draws * static_cast<double>(design_.streams);
    const double unseen = 64 * kEpsilon + 4 * proposal_.confusion() / draws;
    const Information approximate(model_, {complete_}, InformationMethod::approximate);
    return {model_, std::move(whole), InformationMethod::monte_carlo,
            unseen + entry_error(estimates, approximate.matrix().diagonal()),
            unseen + relative_error(estimates)};
  }

 private:
  void add(const Proposal::Draws& draws, Sums& sums) const {
    const Index k = model_.categories();
    const Index rows = draws.counts.rows();
    Matrix observed(rows, design_.size);
    Matrix complete(rows, k);
    for (Index l = 0; l < model_.components(); ++l) {
      const double* probs = model_.parameters().data() + l * k;
      const double* scales = scales_.data() + l * k;
      const double* roots = roots_.data() + l * k;
      const double weight = model_.weights()[l];
      vectorized([&] {
        for (Index i = 0; i < rows; ++i) {
          const double* x = &draws.counts(i, 0);
          const double trials = draws.trials[i];
          // Scores that vanish are dropped before their products turn subnormal and slow.
          const double ratio = draws.ratios(i, l) > kFloor ? draws.ratios(i, l) : 0;
          const double size = std::sqrt(draws.importance[i] * ratio);
          const double membership = std::sqrt(weight * ratio);
          double* labelled = &complete(i, 0);
          double* mixed = &observed(i, l * k);
          MIXINFER_SIMD
          for (Index j = 0; j < k; ++j) {
            labelled[j] = size * ((x[j] - trials * probs[j]) * scales[j] + roots[j]);
            mixed[j] = membership * labelled[j];
          }
        }
      });
      add_lower_cross_product(complete, complete, sums.complete.middleCols(l * k, k));
    }
    add_lower_cross_product(observed, observed, sums.observed);
    sums.draws += static_cast<double>(rows);
  }

  /// By two Woodbury steps, through B = (A^-1 + I)^-1, since A may be singular.
  Matrix calibrated(Sums sums, const Execution& execution) const {
    const Index k = model_.categories();
    Matrix& observed = sums.observed;
    mirror_lower(observed);
    observed /= sums.draws;
    Matrix middle = observed + Matrix::Identity(design_.size, design_.size);
    const auto rows_of_middle = [&](Index first, Index rows) {
      return middle.middleRows(first, rows);
    };
    middle = sampled_inverse(middle, execution);
    const Matrix damped = symmetric_product(observed, rows_of_middle, execution);
    middle = -damped;
    for (Index first = 0; first < design_.size; first += k) {
      mirror_lower(sums.complete.middleCols(first, k));
      middle.block(first, first, k, k) += sums.complete.middleCols(first, k) / sums.draws;
    }
    middle.diagonal() += (roots_.array() == 0).cast<double>().matrix();
    middle = sampled_inverse(middle, execution);
    const auto solved = [&](Index first, Index rows) {
      return product(rows_of_middle(first, rows), damped);
    };
    return damped + symmetric_product(damped, solved, execution);
  }

  /// In root coordinates, where a weight's score is its component's v along sqrt(p). The matrix is
  /// its own scale, since each row is accurate beside its own diagonal entry.
  Curvature curvature(const Matrix& information) const {
    const Index k = model_.categories();
    const Index size = design_.size;
    Matrix dense(complete_.size(), complete_.size());
    dense.topLeftCorner(size, size) = information;
    for (Index l = 0; l < model_.components(); ++l) {
      const Index known = size + l;
      const Matrix roots = roots_.segment(l * k, k).transpose();
      dense.row(known).head(known) = product(roots, dense.block(l * k, 0, k, known));
      dense.col(known).head(known) = dense.row(known).head(known).transpose().eval();
      dense(known, known) = dense.row(known).segment(l * k, k).dot(roots.row(0));
    }
    const Vector scale = complete_.cwiseSqrt();
    dense = scale.asDiagonal() * dense * scale.asDiagonal();
    Vector diagonal = (dense.diagonal().array() > 0).select(dense.diagonal(), complete_);
    dense.diagonal() -= diagonal;
    return {std::move(diagonal), std::move(dense)};
  }

  const Model& model_;
  Design design_;
  Proposal proposal_;
  Vector complete_;
  /// sqrt(p) and 1 / sqrt(mean size * p), or 0 for a parameter that is held fixed.
  Vector roots_;
  Vector scales_;
  double mean_size_ = 0;
  std::vector<Rng> generators_;
  std::vector<Sums> sums_;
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
  for (double drawn = 0;;) {
    sampler.add_draws(wanted - drawn, execution);
    drawn = wanted;
    Information result = sampler.estimate(execution);
    // A singular matrix has no standard errors to settle, so its entries decide.
    const double excess = options.tolerance ? result.error() / *options.tolerance
                          : result.identified(execution)
                              ? result.relative_error(execution) / kSettledEstimate
                              : result.error() / kSettledEntries;
    if (excess <= 1 || (!options.tolerance && drawn >= most)) return result;
    wanted = std::max(2.0, 1.5 * excess * excess) * drawn;
    require<LimitExceeded>(!options.tolerance || wanted <= most,
                           "Monte Carlo cannot reach tol=", options.tolerance.value_or(0),
                           " in a reasonable time; it can reach about ",
                           rounded(2 * result.error() * std::sqrt(drawn / most)));
    wanted = std::min(wanted, most);
  }
}

}  // namespace mixinfer
