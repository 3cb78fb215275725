#include "mixinfer/study/mean_experiment.hpp"

#include <cmath>

#include "numeric/distributions.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kMaxSize = 100'000'000;

Interval student_interval(const Vector& values, double quantile) {
  const auto size = static_cast<double>(values.size());
  const double mean = values.mean();
  const double reach =
      quantile * (values.array() - mean).matrix().norm() / std::sqrt(size * (size - 1));
  return {mean - reach, mean + reach};
}

}  // namespace

MeanExperiment::MeanExperiment(MeanDesign design) : design_(std::move(design)) {
  require(design_.size >= 2, "n must be at least 2; got ", design_.size);
  require<LimitExceeded>(design_.size <= kMaxSize, "n must be at most ", kMaxSize, "; got ",
                         design_.size);
  require_level(design_.options.level);
  require(std::isfinite(design_.null.value_or(0)), "the null must be a finite mean");
  quantile_ =
      student_quantile((1 + design_.options.level) / 2, static_cast<double>(design_.size - 1));
  columns_.targets = Vector::Constant(1, design_.mixing.mean());
  if (design_.null) columns_.null = Vector::Constant(1, *design_.null);
  columns_.intervals = {"profile", "unmixed", "student"};
}

Vector MeanExperiment::sample(Rng& rng) const {
  return sample_mixture(design_.family, design_.mixing, design_.size, rng);
}

void MeanExperiment::run(Rng& rng, Index row, Replications& out, const Execution& execution) const {
  const Sample data{sample(rng)};
  const MeanInference answer = infer_mean(data, design_.fitted ? *design_.fitted : design_.family,
                                          design_.options, execution);
  out.logliks[row] = answer.loglik;
  out.estimates(row, 0) = answer.estimate;
  const Interval student = student_interval(data.values, quantile_);
  out.low.row(row) << answer.interval.low, answer.unmixed.interval.low, student.low;
  out.high.row(row) << answer.interval.high, answer.unmixed.interval.high, student.high;
}

}  // namespace mixinfer
