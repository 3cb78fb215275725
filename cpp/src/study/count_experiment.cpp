#include "mixinfer/study/count_experiment.hpp"

#include <algorithm>
#include <cmath>

#include "counts/inference/matching.hpp"
#include "counts/inference/statistics.hpp"
#include "counts/resampling.hpp"
#include "mixinfer/numeric/names.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// Without an expected information, only the fits themselves can show that a model is not.
bool is_identified(const Model& target, const ClusterSizes& sizes, const Execution& execution) {
  if (target.weights().minCoeff() == 0) return false;
  return !target.kind().has_expected_information(target, sizes) ||
         target.information(sizes, {}, execution).identified(execution);
}

bool has_approximate_information(const Model& target, const ClusterSizes& sizes) {
  try {
    target.information(sizes, {InformationMethod::approximate});
    return true;
  } catch (const InvalidInput&) {
    return false;
  }
}

std::vector<Statistic> usual_statistics(const Model& target, const ClusterSizes& sizes,
                                        bool identified) {
  if (!identified) return {Statistic::likelihood_ratio};
  if (!has_approximate_information(target, sizes)) {
    return {Statistic::wald, Statistic::likelihood_ratio};
  }
  return {Statistic::wald, Statistic::wald_approximate, Statistic::likelihood_ratio};
}

/// Theta, with NaN for the parameters of a component that has no weight.
Vector targets_of(const Model& target) {
  Vector parameters = target.parameters();
  for (const Block& block : target.layout().blocks()) {
    if (block.component >= 0 && target.weights()[block.component] == 0) {
      block.of(parameters).setConstant(kNaN);
    }
  }
  return target.layout().theta(parameters);
}

void check(const CountDesign& design) {
  require_level(design.level);
  require(std::ranges::any_of(design.sizes,
                              [](const SizeClass& s) { return s.trials > 0 && s.clusters > 0; }),
          "a study needs at least one cluster that is not empty");
  require(design.target->categories() == design.truth.categories(), "the fitted model has ",
          design.target->categories(), " categories but the truth has ", design.truth.categories());
  if (design.null) require_same_shape(*design.null, *design.target, "the null");
}

}  // namespace

struct CountExperiment::Plan {
  CountDesign design;
  Resampler draw;
  bool identified;
  FitOptions fitting = {};
  std::vector<NullTest> tests = {};
  std::vector<Index> theta_entries = {};
};

CountExperiment::CountExperiment(CountDesign design, const Execution& execution) {
  if (!design.target) design.target = design.truth;
  check(design);
  const Model& target = *design.target;
  Plan plan{design, Resampler(design.truth, design.sizes, execution),
            is_identified(target, design.sizes, execution)};
  require<NotIdentified>(
      plan.identified || design.start == Start::search,
      "the fitted model is not identified at the truth: ",
      target.weights().minCoeff() == 0
          ? "it has more components than the truth needs"
          : "the clusters are too small for it, or two of its components are alike",
      ". Fits from there would barely move and seem precise, so use the start \"search\"");
  plan.fitting = {.components = target.components(), .method = design.method};
  if (design.start == Start::truth) plan.fitting.start = target;
  plan.theta_entries = theta_entries(target.layout());

  columns_.targets = targets_of(target);
  const std::vector<Statistic> statistics =
      design.statistics ? *design.statistics
                        : usual_statistics(target, design.sizes, plan.identified);
  for (const Statistic statistic : statistics) {
    plan.tests.emplace_back(statistic, target, design.sizes, execution);
    columns_.statistics.emplace_back(name_of(statistic));
    columns_.degrees.push_back(plan.tests.back().degrees());
  }
  if (design.null) {
    const Model null = match_components(*design.null, target);
    columns_.null = targets_of(null);
    for (const Statistic statistic : statistics) {
      plan.tests.emplace_back(statistic, null, design.sizes, execution);
    }
  }
  for (const IntervalMethod method : design.intervals) {
    columns_.intervals.emplace_back(name_of(method));
  }
  plan_ = std::make_shared<Plan>(std::move(plan));
}

bool CountExperiment::identified() const { return plan_->identified; }

Counts CountExperiment::sample(Rng& rng, const Execution& execution) const {
  return plan_->draw(rng, execution);
}

Fit CountExperiment::analyse(const Counts& counts, const Execution& execution) const {
  const Model& target = *plan_->design.target;
  return matched_to(target, fit(target.kind(), counts, plan_->fitting, execution));
}

void CountExperiment::run(Rng& rng, Index row, Replications& out,
                          const Execution& execution) const {
  const Fit result = analyse(sample(rng, execution), execution);
  require<NotConverged>(result.converged, "the fit did not converge");
  out.logliks[row] = result.loglik;
  out.estimates.row(row) = result.model.theta();

  for (Index t = 0; t < columns_.tests(); ++t) {
    const NullTest& test = plan_->tests[t];
    out.statistics(row, t) = t < std::ssize(columns_.statistics)
                                 ? test(result, execution)
                                 : test(matched_to(test.null(), result), execution);
    out.p_values(row, t) = test.p_value(out.statistics(row, t));
  }

  const CountDesign& design = plan_->design;
  if (!design.intervals.empty()) {
    require<NotIdentified>(result.model.weights().minCoeff() > 0, "a component is empty");
    const Information information = result.information({}, execution);
    Index column = 0;
    for (const IntervalMethod method : design.intervals) {
      const Intervals intervals =
          confidence_intervals(result, information, {design.level, method}, execution);
      for (const Index entry : plan_->theta_entries) {
        out.low(row, column) = intervals.low[entry];
        out.high(row, column++) = intervals.high[entry];
      }
    }
  }
  require<NotIdentified>(!out.statistics.row(row).hasNaN(), "the fit is not identified");
}

}  // namespace mixinfer
