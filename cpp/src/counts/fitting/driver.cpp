// The one driver behind every model and method: start, climb, then tidy the estimate.

#include "counts/fitting/classical.hpp"
#include "counts/fitting/climber.hpp"
#include "counts/fitting/essentials.hpp"
#include "counts/fitting/search.hpp"
#include "counts/fitting/starts.hpp"
#include "mixinfer/counts/fit.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

// A simpler estimate is preferred where it loses no more log-likelihood than this.
constexpr double kNoLoss = 1e-8;
constexpr double kMaxParameters = 5e7;

void check(const ModelKind& kind, const Counts& counts, const FitOptions& options) {
  require(counts.clusters() > 0, "there is nothing to fit: no row holds a count above 0");
  require(options.effort > 0 && options.effort <= 1e6, "effort must lie between 0 and 1e6; got ",
          options.effort);
  require(options.tolerance > 0, "tol must be positive; got ", options.tolerance);
  require(options.max_iterations >= 0, "max_iterations must not be negative");
  if (options.start) {
    require(&options.start->kind() == &kind, "start is a ", options.start->name(), " model, not a ",
            kind.name(), " one");
    require(options.start->categories() == counts.categories(), "start has ",
            options.start->categories(), " categories but the counts have ", counts.categories());
    return;
  }
  require_components(kind, options.components);
  require<LimitExceeded>(
      static_cast<double>(options.components) * counts.categories() <= kMaxParameters,
      "components times categories must be at most ", kMaxParameters);
}

/// A named method starts a tenth of the way from the best maximum to the first guess: near enough
/// to reach that maximum, and far enough for the method to do its own work. The default goes on
/// from the search, whose steps it keeps in `trace`.
Model find_start(const ModelKind& kind, const Likelihood& likelihood, const FitOptions& options,
                 const Execution& execution, std::vector<double>& trace) {
  const Index categories = likelihood.table().columns;
  const Layout layout(kind.fields(), options.components, categories);
  Finalist best = search_for_maximum(kind, {likelihood, layout, execution}, options);
  if (options.method != FitMethod::automatic) {
    const Layout single(kind.fields(), 1, categories);
    const Vector guess = copies_of(layout, likelihood.first_guess(single, execution));
    best.parameters += 0.1 * (guess - best.parameters);
  } else if (!best.trace.empty()) {
    trace.assign(best.trace.begin(), best.trace.end() - 1);
  }
  return {kind, options.components, categories, std::move(best.parameters)};
}

/// The estimate at `top`, with exact zeros on the boundary, and weight 0 for each component that
/// adds nothing.
Vector simplify(const Surface& surface, const Point& top, double& loglik) {
  const Layout& layout = surface.layout;
  Vector parameters = top.parameters;
  Evaluation evaluation;
  loglik = top.loglik();
  const auto accept = [&](const Vector& simpler) {
    surface.likelihood.evaluate(layout, floored(simpler), evaluation, surface.execution);
    if (!(evaluation.loglik >= top.loglik() - kNoLoss - top.noise())) return false;
    parameters = simpler;
    loglik = evaluation.loglik;
    return true;
  };
  for (const double count : {1.0, 1e-6, 1e-9}) {
    const Vector simpler = top.with_zeros(layout, count);
    if (simpler.minCoeff() > 0 || accept(simpler)) break;
  }
  if (layout.components() == 1) return parameters;

  constexpr double kMostCostOfDuplicates = 1e-4;
  for (const Merger& merger : mergers_by_cost(layout, parameters)) {
    if (!(merger.cost < kMostCostOfDuplicates)) break;
    if (layout.weights().of(parameters)[merger.heavier] == 0) continue;
    Vector simpler = parameters;
    merge_components(layout, merger.lighter, merger.heavier, simpler);
    if (layout.weights().of(parameters)[merger.lighter] == 0) {
      parameters = simpler;
    } else {
      accept(simpler);
    }
  }
  return parameters;
}

}  // namespace

Fit fit(const ModelKind& kind, const Counts& counts, const FitOptions& options,
        const Execution& execution) {
  check(kind, counts, options);
  const Essentials essentials(counts.table(), execution);
  const auto likelihood = kind.likelihood(essentials.table());
  std::vector<double> trace;
  const Model start = options.start ? essentials.narrow(*options.start)
                                    : find_start(kind, *likelihood, options, execution, trace);
  const Surface surface{*likelihood, start.layout(), execution};

  Fit result{.model = start, .counts = counts, .method = options.method};
  const auto finish = [&](const Point& top) {
    const Model estimate = start.with_parameters(simplify(surface, top, result.loglik));
    result.model = essentials.widen(in_fixed_order(estimate));
  };
  if (options.method == FitMethod::automatic) {
    Climber climber;
    result.converged =
        climber.climb(surface, start.parameters(), {options.tolerance, options.max_iterations});
    require<NotConverged>(result.converged, "the fit did not converge in ",
                          climber.trace().size() - 1, " iterations; its scaled score is ",
                          climber.point().scaled_score());
    trace.insert(trace.end(), climber.trace().begin(), climber.trace().end());
    finish(climber.point());
  } else {
    Point top;
    result.converged = climb_classically(surface, start, options, top, trace);
    finish(top);
  }
  result.trace = std::move(trace);
  return result;
}

}  // namespace mixinfer
