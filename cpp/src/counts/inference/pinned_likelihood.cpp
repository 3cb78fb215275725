#include "counts/inference/pinned_likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace mixinfer {

void PinnedLikelihood::pin(double angle) {
  value_ = std::max(std::pow(std::sin(angle), 2), kFloor);
  rest_ = std::max(std::pow(std::sin(std::numbers::pi / 2 - angle), 2), kFloor);
}

Vector PinnedLikelihood::narrow(Vector parameters) const {
  parameters = parameters.cwiseMax(kFloor);
  parameters[entry_] = 0;
  block_.of(parameters) /= block_.of(parameters).sum();
  return parameters;
}

const Vector& PinnedLikelihood::widen(const Vector& parameters) const {
  widened_ = parameters;
  block_.of(widened_) = (rest_ * block_.of(parameters)).cwiseMax(kFloor);
  widened_[entry_] = value_;
  return widened_;
}

double PinnedLikelihood::mean_of_rest(const Vector& parameters, const Vector& gradient) const {
  double mean = 0;
  for (Index j = block_.offset; j < block_.offset + block_.size; ++j) {
    if (j != entry_) mean += parameters[j] * gradient[j];
  }
  return mean;
}

double PinnedLikelihood::slope(const Layout& layout, const Vector& parameters,
                               const Execution& execution) const {
  whole_.evaluate(layout, widen(parameters), whole_evaluation_, execution);
  const Vector& gradient = whole_evaluation_.gradient;
  return 2 * std::sqrt(value_ * rest_) * (gradient[entry_] - mean_of_rest(parameters, gradient));
}

Matrix PinnedLikelihood::log_joint(const Layout& layout, const Vector& parameters,
                                   const Execution& execution) const {
  return whole_.log_joint(layout, widen(parameters), execution);
}

void PinnedLikelihood::evaluate(const Layout& layout, const Vector& parameters, Evaluation& out,
                                const Execution& execution) const {
  whole_.evaluate(layout, widen(parameters), out, execution);
  block_.of(out.gradient) *= rest_;
  block_.of(out.metric) *= rest_;
  out.gradient[entry_] = mean_of_rest(parameters, out.gradient);
  out.metric[entry_] = 1;
  out.em[entry_] = 0;
}

ComponentScore PinnedLikelihood::component_score(const Layout& /*layout*/,
                                                 const Vector& /*parameters*/) const {
  throw Error("a pinned likelihood has no scores for single rows");
}

void PinnedLikelihood::add_complete_information(const Layout& layout, const Vector& parameters,
                                                const Evaluation& /*at*/, Curvature& out,
                                                const Execution& execution) const {
  whole_.evaluate(layout, widen(parameters), whole_evaluation_, execution);
  observed_curvature(whole_, layout, widened_, whole_evaluation_, out, execution);
  block_.of(out.diagonal) *= rest_;
  out.dense.middleRows(block_.offset, block_.size) *= std::sqrt(rest_);
  out.dense.middleCols(block_.offset, block_.size) *= std::sqrt(rest_);
  out.diagonal[entry_] = 1;
  out.dense.row(entry_).setZero();
  out.dense.col(entry_).setZero();
}

}  // namespace mixinfer
