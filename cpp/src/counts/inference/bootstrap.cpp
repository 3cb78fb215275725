#include <algorithm>
#include <cmath>

#include "counts/inference/matching.hpp"
#include "counts/inference/refits.hpp"
#include "counts/resampling.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr double kMaxCells = 1e9;

std::vector<double> present_in(const MatrixView& draws, Index column) {
  std::vector<double> values;
  values.reserve(draws.rows());
  for (const double value : draws.col(column)) {
    if (!std::isnan(value)) values.push_back(value);
  }
  return values;
}

/// The order statistic of rank (n + 1) p, interpolated.
double percentile(std::vector<double>& values, double probability) {
  if (values.empty()) return kNaN;
  const auto count = static_cast<double>(values.size());
  const double rank = std::clamp((count + 1) * probability - 1, 0.0, count - 1);
  const auto at = values.begin() + static_cast<Index>(rank);
  std::nth_element(values.begin(), at, values.end());
  const double beyond = rank - std::floor(rank);
  return beyond == 0 ? *at : std::lerp(*at, *std::min_element(at + 1, values.end()), beyond);
}

}  // namespace

void require_bootstrap_size(Index replications, Index columns) {
  require(replications >= 2, "a bootstrap needs at least 2 replications; got ", replications);
  require<LimitExceeded>(static_cast<double>(replications) * columns <= kMaxCells,
                         "a bootstrap may keep at most ", kMaxCells, " numbers; got ", replications,
                         " replications of ", columns);
}

void refit_samples(const Model& model, const ClusterSizes& sizes, const BootstrapOptions& options,
                   const Execution& execution,
                   const std::function<void(Index, const Fit&, const Execution&)>& use) {
  const Resampler draw(model, sizes, execution);
  const FitOptions from_model{.start = model};
  parallel_for(
      {options.replications, "bootstrap"}, execution, [&](Index i, const Execution& inner) {
        Rng rng(options.seed, i);
        try {
          use(i, matched_to(model, fit(model.kind(), draw(rng, inner), from_model, inner)), inner);
        } catch (const NotConverged&) {
          return;  // The caller's NaN stands, and shows the failure.
        }
      });
}

Matrix bootstrap(const Fit& fit, const BootstrapOptions& options, const Execution& execution) {
  const Index size = fit.model.layout().size();
  require_bootstrap_size(options.replications, size);
  require<NotConverged>(fit.converged, "the fit did not converge, so it has no bootstrap");
  // Refits of a model that is not identified would stay near their start, and seem precise.
  fit.information({}, execution);
  Matrix draws = Matrix::Constant(options.replications, size, kNaN);
  refit_samples(fit.model, fit.counts.sizes(), options, execution,
                [&](Index i, const Fit& refit, const Execution& /*inner*/) {
                  draws.row(i) = refit.model.natural_parameters();
                });
  return draws;
}

Vector column_deviations(const MatrixView& draws) {
  Vector deviations = Vector::Constant(draws.cols(), kNaN);
  for (Index j = 0; j < draws.cols(); ++j) {
    const std::vector<double> present = present_in(draws, j);
    const auto values = Vector::Map(present.data(), std::ssize(present)).array();
    if (values.size() < 2) continue;
    deviations[j] =
        std::sqrt((values - values.mean()).square().sum() / static_cast<double>(values.size() - 1));
  }
  return deviations;
}

Matrix percentile_intervals(const MatrixView& draws, double level) {
  require_level(level);
  Matrix ends(draws.cols(), 2);
  for (Index j = 0; j < draws.cols(); ++j) {
    std::vector<double> values = present_in(draws, j);
    ends(j, 0) = percentile(values, (1 - level) / 2);
    ends(j, 1) = percentile(values, (1 + level) / 2);
  }
  return ends;
}

}  // namespace mixinfer
