#include "mixinfer/counts/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "counts/model_kind.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// Whether the largest clusters have more outcomes than the model has parameters. Smaller clusters
/// add nothing, since their distribution follows from that of the largest.
bool has_enough_outcomes(const Fit& fit) {
  const auto trials = static_cast<double>(fit.counts.sizes().back().trials);
  const auto parameters = static_cast<double>(fit.n_parameters());
  double outcomes = 1;
  for (Index j = 1; j < fit.counts.used_categories() && outcomes <= parameters + 0.5; ++j) {
    outcomes *= (trials + static_cast<double>(j)) / static_cast<double>(j);
  }
  return outcomes > parameters + 0.5;
}

std::optional<Information> regular_information(const Fit& fit, const InformationOptions& options,
                                               const Execution& execution) {
  require(fit.counts.clusters() > 0, "the fit has no data");
  if (fit.model.weights().minCoeff() == 0 || !has_enough_outcomes(fit)) return std::nullopt;
  const bool observed = options.method == InformationMethod::observed ||
                        (options.method == InformationMethod::automatic &&
                         !fit.model.kind().has_expected_information(fit.model, fit.counts.sizes()));
  Information information = observed
                                ? fit.model.observed_information(fit.counts, execution)
                                : fit.model.information(fit.counts.sizes(), options, execution);
  if (!information.identified(execution)) return std::nullopt;
  return information;
}

/// Refits with fewer and fewer components until the information is regular; 0 if it never is.
Index components_identified(const Fit& whole, const Execution& execution) {
  const Index used = (whole.model.weights().array() > 0).count();
  const Model ordered = in_fixed_order(whole.model);
  for (Index fewer = std::min(used, whole.model.components() - 1); fewer > 0; --fewer) {
    std::vector<Index> heaviest(fewer);
    for (Index l = 0; l < fewer; ++l) heaviest[l] = l;
    Fit smaller{.model = ordered.with_components(heaviest), .counts = whole.counts};
    if (!has_enough_outcomes(smaller)) continue;
    if (fewer < used) {
      smaller = fit(whole.model.kind(), whole.counts, {.start = smaller.model}, execution);
    }
    if (smaller.identified(execution)) return fewer;
  }
  return 0;
}

}  // namespace

Model in_fixed_order(const Model& model) {
  const Vector weights = (model.weights() * 1e7).array().round();
  std::vector<Index> order(model.components());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index a, Index b) {
    if (weights[a] != weights[b]) return weights[a] > weights[b];
    const auto first = model.probs().row(a);
    const auto second = model.probs().row(b);
    return std::lexicographical_compare(second.begin(), second.end(), first.begin(), first.end());
  });
  return model.with_components(order);
}

Index Fit::n_parameters() const {
  Index count = 0;
  for (const Block& block : model.layout().blocks()) {
    count +=
        (block.field.kind == FieldKind::categories ? counts.used_categories() : block.size) - 1;
  }
  return count;
}

double Fit::aic() const { return 2 * (static_cast<double>(n_parameters()) - loglik); }

double Fit::bic() const {
  return std::log(counts.clusters()) * static_cast<double>(n_parameters()) - 2 * loglik;
}

double Fit::icl(const Execution& execution) const {
  const Table& table = counts.table();
  Matrix memberships =
      model.kind().likelihood(table)->log_joint(model.layout(), model.parameters(), execution);
  normalize_log_joint(memberships);
  double entropy = 0;
  for (Index i = 0; i < table.rows(); ++i) {
    if (table.total[i] == 0) continue;
    for (const double share : memberships.row(i)) {
      if (share > 0) entropy -= table.frequency[i] * share * std::log(share);
    }
  }
  return bic() + 2 * entropy;
}

bool Fit::identified(const Execution& execution) const {
  return regular_information(*this, {}, execution).has_value();
}

Information Fit::information(const InformationOptions& options, const Execution& execution) const {
  if (auto regular = regular_information(*this, options, execution)) return *regular;
  const Index identified = components_identified(*this, execution);
  require<NotIdentified>(identified > 0, "the ", model.name(),
                         " model is not identified by these data, so it has no standard errors; "
                         "the largest cluster has ",
                         counts.sizes().back().trials, " trial(s)");
  throw NotIdentified(
      text("the model is not identified: these data identify only ", identified, " of its ",
           model.components(),
           " components, so it has no standard errors; fit it with components=", identified));
}

Vector standard_errors(const Information& information, const Execution& execution) {
  const Model& model = information.model();
  Vector errors = information.variances(execution).cwiseSqrt();
  for (const Block& block : model.layout().blocks()) {
    const auto values = block.of(model.parameters());
    if (block.field.kind == FieldKind::root) block.of(errors) /= 2 * std::sqrt(values[0]);
    const bool pinned = block.size > 1 && (values.array() > 0).count() == 1;
    for (Index j = 0; j < block.size; ++j) {
      if (pinned || values[j] == 0) errors[block.offset + j] = kNaN;
    }
  }
  return errors;
}

}  // namespace mixinfer
