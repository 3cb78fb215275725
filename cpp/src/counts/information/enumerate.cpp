// The information as the sum over the sample space of probability * score * score'.
#include <algorithm>
#include <cmath>
#include <optional>

#include "counts/information/outcome_sum.hpp"
#include "counts/information/routes.hpp"
#include "counts/model_kind.hpp"
#include "numeric/parallel.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// Smaller clusters have too few unlikely outcomes to repay the search for them.
constexpr Index kTailedTrialsPerCategory = 24;
/// The time counts only the likely outcomes, unless it is brief anyway or rounding is past 1e-7,
/// where another route should have its chance.
constexpr double kWorthEstimating = 0.01;
constexpr std::int64_t kMostAccurateTrials = 5'000'000;
/// Past this many parameters, the limit on outcomes falls with their square.
constexpr double kFewParameters = 32;

double seconds_for(double outcomes, Index components, Index categories) {
  const auto size = static_cast<double>(components * categories);
  return 1e-9 * outcomes * (4 + size * (0.2 + size / 80));
}

std::optional<Tails> tails_of(const OutcomeTerms& terms, const ClusterSizes& sizes) {
  if (sizes.back().trials < kTailedTrialsPerCategory * terms.categories) return std::nullopt;
  const auto own = terms.logs.topRows(terms.components);
  const Matrix logs = own.rowwise() + terms.logs.row(terms.components);
  return Tails(logs.leftCols(terms.categories).array().exp().matrix(),
               std::exp(own.col(terms.categories).minCoeff()), sizes);
}

Matrix sum_all_outcomes(const OutcomeTerms& terms, const ClusterSizes& sizes, const Matrix& basis,
                        const Execution& execution) {
  const double outcomes = outcome_count(sizes, terms.categories);
  const double seconds = seconds_for(outcomes, terms.components, terms.categories);
  const Index tasks = task_count(seconds, terms.size() * terms.size());
  const auto total = static_cast<Index>(outcomes);
  const std::optional<Tails> tails = tails_of(terms, sizes);
  const auto sum = [&](Index first, Index last, const Execution& inner) {
    return sum_outcomes(terms, {sizes, terms.categories, tails ? &*tails : nullptr, first, last},
                        last - first, basis, inner);
  };
  if (tasks == 1) return sum(0, total, execution);
  std::vector<Matrix> parts(tasks);
  parallel_for({tasks, "enumerating outcomes", seconds}, execution,
               [&](Index task, const Execution& inner) {
                 parts[task] = sum(total * task / tasks, total * (task + 1) / tasks, inner);
               });
  for (Index task = 1; task < tasks; ++task) parts[0] += parts[task];
  return std::move(parts[0]);
}

/// Each probability is the exponential of a difference of terms as large as log(m!), or as
/// the logarithm of a rare category's probability.
double rounding_error(const OutcomeTerms& terms, const ClusterSizes& sizes) {
  std::int64_t trials = 0;
  for (const SizeClass& size : sizes) trials = std::max(trials, size.trials);
  const double blocks = outcome_count(sizes, terms.categories) / kOutcomeBlock;
  return kEpsilon * (16 + std::sqrt(blocks) + 2 * terms.logs.cwiseAbs().maxCoeff() +
                     4 * log_factorial(log_factorials(), trials + 1));
}

double outcome_limit(const Model& model) {
  const double excess = static_cast<double>(model.layout().theta_size()) / kFewParameters;
  return kMaxOutcomes / std::max(1.0, excess * excess);
}

}  // namespace

double enumeration_seconds(const Model& model, const ClusterSizes& sizes) {
  const Index categories = used_categories(model);
  const double outcomes = outcome_count(sizes, categories);
  if (outcomes > outcome_limit(model) || model.layout().theta_size() > kMaxDenseParameters) {
    return kInfinity;
  }
  const double whole = seconds_for(outcomes, model.components(), categories);
  if (whole < kWorthEstimating || sizes.back().trials > kMostAccurateTrials) return whole;
  const std::optional<Tails> tails = tails_of(OutcomeTerms(model), sizes);
  if (!tails) return whole;
  double work = 0;
  for (const SizeClass& size : sizes) work += tails->work(size.trials);
  return whole * work / outcomes;
}

Information enumerated_information(const Model& model, const ClusterSizes& sizes,
                                   const Execution& execution) {
  if (enumeration_seconds(model, sizes) == kInfinity) {
    throw LimitExceeded(text("enumerating ", rounded(outcome_count(sizes, used_categories(model))),
                             " outcomes is past the limit of ", rounded(outcome_limit(model)),
                             " for this model; method 'spectral' needs no enumeration, and 'auto' "
                             "chooses a route that works"));
  }
  const OutcomeTerms terms(model);
  const Matrix sum = sum_all_outcomes(terms, sizes, {}, execution);

  // The matrix is its own scale, since each row is accurate beside its own diagonal entry.
  const Index size = model.layout().size();
  Curvature curvature{Vector::Zero(size), Matrix::Zero(size, size), {}, true};
  for (Index i = 0; i < terms.size(); ++i) {
    const Index a = terms.scores[i].parameter;
    curvature.diagonal[a] = sum(i, i);
    for (Index j = 0; j < i; ++j) {
      const Index b = terms.scores[j].parameter;
      curvature.dense(a, b) = curvature.dense(b, a) = sum(i, j);
    }
  }
  // But the score of a weight can be rounding alone.
  const double least = 1e-10 * SampleSize(sizes).clusters;
  for (Index i = model.layout().weights().offset; i < size; ++i) {
    const double own = curvature.diagonal[i];
    curvature.diagonal[i] = std::max(own, least * model.parameters()[i]);
    curvature.dense(i, i) = own - curvature.diagonal[i];
  }
  for (Index j = 2; terms.categories < model.categories() && j < model.categories(); ++j) {
    if (is_used(model, j)) continue;
    for (Index l = 0; l < terms.components; ++l) {
      curvature.diagonal[model.layout().probs(l).offset + j] = model.weights()[l];
    }
  }
  curvature.along = [sizes](const Model& at, const Matrix& directions, const Execution& inner) {
    const OutcomeTerms parts(at);
    Matrix basis(directions.rows(), parts.size());
    for (Index i = 0; i < parts.size(); ++i)
      basis.col(i) = directions.col(parts.scores[i].parameter);
    Matrix products = sum_all_outcomes(parts, sizes, basis, inner);
    mirror_lower(products);
    return products;
  };
  return {model, std::move(curvature), InformationMethod::enumerate, rounding_error(terms, sizes)};
}

}  // namespace mixinfer
