#include "mixinfer/means/diagnostics.hpp"

#include <cmath>
#include <numeric>

#include "means/analysis.hpp"
#include "means/unmixed.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kMostDeletions = 500;

/// Evenly spaced on each side of the estimate, since one side may be far longer.
Vector default_profile_means(const Analysis& analysis) {
  constexpr Index kSide = 30;
  const double drop = 2 * analysis.answer.cutoff;
  const double centre = analysis.answer.estimate;
  const auto [low, high] = analysis.profiler->likelihood().support();
  std::vector<double> means{centre};
  for (const double side : {-1, 1}) {
    const double end = analysis.profiler->end(side, drop).mean;
    for (const double mean : Vector(Vector::LinSpaced(kSide + 1, centre, end))) {
      means.push_back(std::clamp(mean, low, high));
    }
  }
  std::sort(means.begin(), means.end());
  return Vector::Map(means.data(), std::unique(means.begin(), means.end()) - means.begin());
}

/// An end that is the family's own limit stays, as does the lower end for lifetimes.
Interval stretched_support(const MeanInference& answer, const FamilyModel& family, double factor) {
  const auto stretch = [&](double end, double limit) {
    if (factor == 1 || end == limit || (std::isfinite(limit) && !family.has_mean(limit)))
      return end;
    const double moved = answer.estimate + factor * (end - answer.estimate);
    return std::clamp(moved, family.range.low, family.range.high);
  };
  const double top = answer.support.high;
  // Censoring can put the estimate at the top of the support, with no reach to stretch.
  const bool scalable = answer.open_ended && family.range.low == 0 && top < family.range.high;
  return {stretch(answer.support.low, family.range.low),
          scalable ? std::min(factor * top, family.range.high) : stretch(top, family.range.high)};
}

MeanInfluence no_influence(const Sample& sample, InfluenceMethod method) {
  const Vector zeros = Vector::Zero(sample.values.size());
  return {zeros, zeros, zeros, method};
}

MeanInfluence influence_by_deletion(const Sample& sample, const Rows& rows, const Family& family,
                                    const MeanOptions& options, const Execution& execution) {
  const Sample table = rows.to_sample();
  const MeanInference whole = infer_mean(table, family, options, execution);
  Matrix changes(rows.size(), 3);
  const Loop loop{rows.size(), "leaving out observations", 1e-4 * rows.size()};
  parallel_for(loop, execution, [&](Index row, const Execution& inner) {
    Sample rest = table;
    --rest.frequencies[row];
    try {
      const MeanInference without = infer_mean(rest, family, options, inner);
      changes.row(row) << without.estimate - whole.estimate,
          without.interval.low - whole.interval.low, without.interval.high - whole.interval.high;
    } catch (const InvalidInput& error) {
      throw InvalidInput(text("without the value ", table.values[row], ": ", error.what()));
    }
  });
  MeanInfluence result = no_influence(sample, InfluenceMethod::deletion);
  for (Index first = 0; first < sample.values.size(); first += Block::kSize) {
    const Block block(sample, first);
    for (Index i = 0; i < block.size; ++i) {
      if (block.counts[i] == 0) continue;
      const Index row = rows.find(block[i]);
      result.estimate[first + i] = changes(row, 0);
      result.low[first + i] = changes(row, 1);
      result.high[first + i] = changes(row, 2);
    }
  }
  return result;
}

// By the envelope theorem, a row moves a point of the profile by its log-likelihood ratio between
// that point and the maximum, over the slope there. For the estimate the point is close by.
MeanInfluence influence_by_derivative(const Sample& sample, const Family& family,
                                      const MeanOptions& options, const Execution& execution) {
  const Analysis analysis(sample, family, options, execution);
  const auto& [lower, upper] = analysis.ends;
  const Interval interval = analysis.answer.interval;
  const double nudge = 0.3 * analysis.answer.cutoff / (interval.high - interval.low);
  const std::array mixings{analysis.answer.mixing, lower.mixing, upper.mixing,
                           analysis.profiler->tilted(-nudge).mixing,
                           analysis.profiler->tilted(nudge).mixing};
  MeanInfluence result = no_influence(sample, InfluenceMethod::derivative);
  const Loop loop{Block::count_in(sample), "measuring influence", 1e-7 * sample.values.size()};
  parallel_for(loop, execution, [&](Index task, const Execution&) {
    const Index first = task * Block::kSize;
    const Block block(sample, first);
    Matrix logliks;
    block_logliks(block, family.model(), mixings, logliks);
    for (Index i = 0; i < block.size; ++i) {
      if (block.counts[i] == 0) continue;
      const auto change = [&](Index from, Index to, double tilt) {
        return tilt == 0 ? 0 : (logliks(from, i) - logliks(to, i)) / tilt;
      };
      result.low[first + i] = change(0, 1, analysis.ends[0].tilt);
      result.high[first + i] = change(0, 2, analysis.ends[1].tilt);
      result.estimate[first + i] = change(3, 4, 2 * nudge);
    }
  });
  return result;
}

}  // namespace

MeanProfile profile_mean(const Sample& sample, const Family& family, const MeanOptions& options,
                         const VectorView& means, const Execution& execution) {
  require(means.allFinite(), "means must be finite");
  const Analysis analysis(sample, family, options, execution);
  Profiler& profiler = *analysis.profiler;
  MeanProfile profile{.means = means.size() > 0 ? Vector(means) : default_profile_means(analysis)};
  const Index size = profile.means.size();
  profile.loglik.resize(size);
  profile.unmixed_loglik.resize(size);

  // Outwards from the estimate on each side, so that every solve starts near its answer.
  const auto order_key = [&](Index i) {
    const double offset = profile.means[i] - analysis.answer.estimate;
    return std::pair(offset > 0, std::abs(offset));
  };
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return order_key(a) < order_key(b); });

  // Quadrature nodes shift a log-likelihood by nearly a constant, which is known at the maximum.
  const UnmixedLikelihood unmixed(profiler.likelihood().rows(), family.model());
  const double shift = analysis.answer.loglik - profiler.maximum().loglik;
  const UnmixedFit& fit = analysis.answer.unmixed;
  const double unmixed_shift = fit.loglik - unmixed(fit.estimate);
  for (const Index i : order) {
    execution.checkpoint();
    profile.loglik[i] = profiler.at(profile.means[i]) + shift;
    profile.unmixed_loglik[i] = unmixed(profile.means[i]) + unmixed_shift;
  }
  return profile;
}

std::vector<MeanInference> mean_sensitivity(const Sample& sample, const Family& family,
                                            const MeanOptions& options,
                                            const std::vector<Interval>& supports,
                                            const Execution& execution) {
  const auto under = [&](Interval support) {
    return infer_mean(sample, family, {support, options.level}, execution);
  };
  std::vector<MeanInference> answers;
  answers.reserve(supports.size());
  for (const Interval support : supports) answers.push_back(under(support));
  if (!supports.empty()) return answers;

  const MeanInference base = infer_mean(sample, family, options, execution);
  for (const double factor : {0.25, 0.5, 1.0, 2.0, 4.0, 8.0}) {
    const Interval support = stretched_support(base, family.model(), factor);
    if (!answers.empty() && answers.back().support.low == support.low &&
        answers.back().support.high == support.high) {
      continue;
    }
    try {
      answers.push_back(factor == 1 ? base : under(support));
    } catch (const InvalidInput&) {
      if (factor > 1) throw;
    }
  }
  return answers;
}

MeanInfluence mean_influence(const Sample& sample, const Family& family, const MeanOptions& options,
                             InfluenceMethod method, const Execution& execution) {
  if (method != InfluenceMethod::derivative) {
    survey_sample(sample, family.model());
    const std::optional<Sample> table = tabulate(sample, execution);
    const Sample& source = table ? *table : sample;
    if (method == InfluenceMethod::deletion || source.values.size() <= 3 * kMostDeletions) {
      const Rows rows(source, execution);
      if (method == InfluenceMethod::deletion || rows.size() <= kMostDeletions) {
        return influence_by_deletion(sample, rows, family, options, execution);
      }
    }
  }
  return influence_by_derivative(sample, family, options, execution);
}

}  // namespace mixinfer
