#include "counts/model_kind.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "mixinfer/counts/fit.hpp"
#include "numeric/elementary.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

// A term this small beside the complete-data information is lost to rounding anyway.
constexpr double kNegligible = 1e-15;

/// Scales `score` to root coordinates, and returns its squared length on the scale of `diagonal`.
double to_root_coordinates(SparseVector& score, const Vector& roots, const Vector& diagonal) {
  double length = 0;
  for (Entry& entry : score) {
    entry.value *= 2 * roots[entry.index];
    length += entry.value * entry.value / std::max(diagonal[entry.index], kFloor);
  }
  return length;
}

}  // namespace

// The covariance of the component scores under the memberships. Adding the components one at a
// time, as in Welford's update, needs one outer product for each after the first, and no
// subtraction of nearly equal terms.
void Likelihood::subtract_missing_information(const Layout& layout, const Vector& parameters,
                                              Curvature& out, const Execution& execution) const {
  Matrix memberships = log_joint(layout, parameters, execution);
  normalize_log_joint(memberships);
  const ComponentScore score_of = component_score(layout, parameters);
  const Vector roots = parameters.cwiseSqrt();
  std::vector<Index> order(layout.components());
  SparseVector score;
  SparseVector mean;
  SparseVector difference;
  for (Index i = 0; i < table_.rows(); ++i) {
    execution.checkpoint();
    const auto share = memberships.row(i);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](Index a, Index b) { return share[a] > share[b]; });
    score_of(i, order[0], mean);
    const double first_length = to_root_coordinates(mean, roots, out.diagonal);
    double seen = share[order[0]];
    for (const Index l : std::span(order).subspan(1)) {
      if (share[l] == 0) break;
      score_of(i, l, score);
      const double length = to_root_coordinates(score, roots, out.diagonal);
      const double part = share[l] / (seen + share[l]);
      const double weight = table_.frequency[i] * seen * part;
      if (weight * (length + first_length) < kNegligible) continue;
      difference = mean;
      for (Entry& entry : mean) entry.value *= 1 - part;
      for (const Entry entry : score) {
        difference.push_back({entry.index, -entry.value});
        mean.push_back({entry.index, part * entry.value});
      }
      out.add_outer(-weight, difference);
      seen += share[l];
    }
  }
}

Vector Likelihood::first_guess(const Layout& layout, const Execution& /*execution*/) const {
  Vector guess = Vector::Ones(layout.size());
  layout.probs(0).of(guess) = table_.column_totals / table_.column_totals.sum();
  for (Index f = 1; f < layout.fields(); ++f) layout.block(f, 0).of(guess) << 0.05, 0.95;
  return guess;
}

Spread ModelKind::spread(const Model& model, Index component) const {
  const Vector p = model.probs().row(component);
  const double correlation = std::pow(model.rho()[component], 2);
  return {p, correlation * p, -correlation, p};
}

void require_components(const ModelKind& kind, Index components) {
  require(components >= 1, "components must be at least 1; got ", components);
  require<LimitExceeded>(components <= kMaxComponents, "components must be at most ",
                         kMaxComponents, "; got ", components);
  require(components == 1 || kind.is_mixture(), "components must be 1 for the ", kind.name(),
          " model, which is not a mixture; got ", components);
}

void require_categories(const Model& model, Index columns_of_counts) {
  require(columns_of_counts == model.categories(), "the counts have ", columns_of_counts,
          " categories but the model has ", model.categories());
}

void require_output_size(Index rows, Index columns) {
  constexpr double kMaxCells = 2e9;
  require<LimitExceeded>(static_cast<double>(rows) * static_cast<double>(columns) <= kMaxCells,
                         "a result of ", rows, " rows and ", columns,
                         " columns is past the limit of ", kMaxCells,
                         " cells; ask for it in parts");
}

Vector normalize_log_joint(Matrix& log_joint) {
  const Index rows = log_joint.rows();
  const Index components = log_joint.cols();
  Vector log_sums(rows);
  constexpr Index kBatch = 256;
  for (Index first = 0; first < rows; first += kBatch) {
    const Index count = std::min(kBatch, rows - first);
    double* values = &log_joint(first, 0);
    double* tops = &log_sums[first];
    double sums[kBatch];
    for (Index i = 0; i < count; ++i) {
      double* row = values + i * components;
      double top = row[0];
      for (Index l = 1; l < components; ++l) top = std::max(top, row[l]);
      for (Index l = 0; l < components; ++l) row[l] -= top;
      tops[i] = top;
    }
    vectorized([&] {
      MIXINFER_SIMD
      for (Index at = 0; at < count * components; ++at) values[at] = simd::exp(values[at]);
    });
    for (Index i = 0; i < count; ++i) {
      double* row = values + i * components;
      const double sum = sums[i] = std::accumulate(row, row + components, 0.0);
      for (Index l = 0; l < components; ++l) row[l] /= sum;
    }
    vectorized([&] {
      MIXINFER_SIMD
      for (Index i = 0; i < count; ++i) tops[i] += simd::log(sums[i] >= 1 ? sums[i] : 1);
    });
  }
  return log_sums;
}

void observed_curvature(const Likelihood& likelihood, const Layout& layout,
                        const Vector& parameters, const Evaluation& at, Curvature& out,
                        const Execution& execution) {
  out.dense.setZero();
  out.outers.clear();
  likelihood.add_complete_information(layout, parameters, at, out, execution);
  if (layout.components() > 1) {
    likelihood.subtract_missing_information(layout, parameters, out, execution);
  }
}

Information observed_information(const Model& model, const Likelihood& likelihood,
                                 const Execution& execution) {
  const Layout& layout = model.layout();
  const Vector parameters = floored(model.parameters());
  Evaluation evaluation;
  likelihood.evaluate(layout, parameters, evaluation, execution);
  Curvature curvature;
  // Each row adds at most one outer product for each further component, or one of its own.
  const Index outers = likelihood.table().rows() * std::max<Index>(1, layout.components() - 1);
  if (layout.size() <= std::clamp(outers, Index{64}, kMaxDenseParameters)) {
    curvature.dense.resize(layout.size(), layout.size());
  }
  observed_curvature(likelihood, layout, parameters, evaluation, curvature, execution);
  // Theta holds r where the parameters hold r^2, whose bend counts wherever the score is not 0.
  for (const Block& block : layout.blocks()) {
    if (block.field.kind != FieldKind::root) continue;
    const auto square = block.of(parameters);
    const auto gradient = block.of(evaluation.gradient);
    const SparseVector along{{block.offset, std::sqrt(square[1])},
                             {block.offset + 1, -std::sqrt(square[0])}};
    curvature.add_outer(-2 * square[1] * (gradient[0] - gradient[1]), along);
  }
  return {model, std::move(curvature), InformationMethod::observed};
}

}  // namespace mixinfer
