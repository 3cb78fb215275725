#include "mixinfer/study/tally.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr auto kOutcomes = static_cast<Index>(names(Outcome{}).size());

/// Where each run of rows starts in `State::moments`; the estimates come first.
struct MomentRows {
  explicit MomentRows(const Columns& columns)
      : squared_errors(columns.targets.size()),
        covered(2 * squared_errors),
        excluded(covered + columns.ends()),
        widths(excluded + columns.ends()),
        end(widths + columns.ends()) {}

  Index squared_errors;
  Index covered;
  Index excluded;
  Index widths;
  Index end;
};

/// Welford's update of a count, a mean and a sum of squared deviations. NaN adds nothing.
void add_value(Matrix& moments, Index row, double value) {
  if (std::isnan(value)) return;
  const double deviation = value - moments(row, 1);
  moments(row, 1) += deviation / ++moments(row, 0);
  moments(row, 2) += deviation * (value - moments(row, 1));
}

/// 1 or 0, or NaN where either is unknown.
double holds(Interval interval, double value) {
  if (std::isnan(value) || std::isnan(interval.low)) return kNaN;
  return interval.low <= value && value <= interval.high ? 1 : 0;
}

Figures proportions(const Vector& hits, const Vector& count) {
  const Vector share = hits.cwiseQuotient(count);
  return {share, (share.array() * (1 - share.array()) / count.array()).sqrt(), count};
}

Figures part_of(const Figures& figures, Index first, Index count) {
  return {figures.value.segment(first, count), figures.error.segment(first, count),
          figures.count.segment(first, count)};
}

void require_alpha(double alpha) {
  require(alpha > 0 && alpha < 1, "a level or alpha must lie between 0 and 1");
}

template <class A, class B>
bool same_shape(const A& a, const B& b) {
  return a.rows() == b.rows() && a.cols() == b.cols();
}

}  // namespace

Tally::Tally(Columns columns)
    : columns_(std::move(columns)),
      state_{Matrix::Zero(MomentRows(columns_).end, 3), IntMatrix::Zero(columns_.tests(), kBins),
             IntMatrix::Zero(kOutcomes, 2)} {
  require(columns_.null.size() == 0 || columns_.null.size() == columns_.targets.size(),
          "the null needs a value for each target");
  state_.outcomes.col(1).setConstant(-1);
}

Tally::Tally(Columns columns, State state) : Tally(std::move(columns)) {
  require(same_shape(state.moments, state_.moments) &&
              same_shape(state.histograms, state_.histograms) &&
              same_shape(state.outcomes, state_.outcomes),
          "the state of the tally does not fit its columns");
  state_ = std::move(state);
}

void Tally::add(const Replications& rows) {
  const Index parameters = columns_.targets.size();
  const auto fits = [&](const Matrix& part, Index width) {
    return part.rows() == rows.rows() && part.cols() == width;
  };
  require(fits(rows.estimates, parameters) && fits(rows.p_values, columns_.tests()) &&
              fits(rows.low, columns_.ends()) && fits(rows.high, columns_.ends()) &&
              (rows.outcomes.array() >= 0 && rows.outcomes.array() < kOutcomes).all(),
          "the replications do not fit the columns of the tally");
  const MomentRows at(columns_);
  const Index before = replications();
  for (Index i = 0; i < rows.rows(); ++i) {
    if (state_.outcomes(rows.outcomes[i], 0)++ == 0) {
      state_.outcomes(rows.outcomes[i], 1) = before + i;
    }
    for (Index j = 0; j < parameters; ++j) {
      const double error = rows.estimates(i, j) - columns_.targets[j];
      add_value(state_.moments, j, rows.estimates(i, j));
      add_value(state_.moments, at.squared_errors + j, error * error);
    }
    for (Index j = 0; j < columns_.ends(); ++j) {
      const Interval interval{rows.low(i, j), rows.high(i, j)};
      add_value(state_.moments, at.covered + j, holds(interval, columns_.targets[j % parameters]));
      const Vector& tested = columns_.null.size() > 0 ? columns_.null : columns_.targets;
      add_value(state_.moments, at.excluded + j, 1 - holds(interval, tested[j % parameters]));
      add_value(state_.moments, at.widths + j, interval.high - interval.low);
    }
    for (Index test = 0; test < columns_.tests(); ++test) {
      const double bin = std::ceil(rows.p_values(i, test) * kBins) - 1;
      if (std::isnan(bin)) continue;
      ++state_.histograms(test, static_cast<Index>(std::clamp<double>(bin, 0, kBins - 1)));
    }
  }
}

Figures Tally::means_of(Index first, Index count) const {
  const auto rows = state_.moments.middleRows(first, count).array();
  const auto seen = rows.col(0);
  return {(seen > 0).select(rows.col(1), kNaN),
          (seen > 1).select((rows.col(2) / (seen * (seen - 1))).sqrt(), kNaN), seen};
}

Figures Tally::mean() const { return means_of(0, columns_.targets.size()); }

Figures Tally::bias() const {
  Figures figures = mean();
  figures.value -= columns_.targets;
  figures.error = figures.value.array().isNaN().select(kNaN, figures.error);
  return figures;
}

Figures Tally::rmse() const {
  Figures figures = means_of(MomentRows(columns_).squared_errors, columns_.targets.size());
  figures.value = figures.value.cwiseSqrt();
  const auto root = figures.value.array();
  figures.error = (root > 0).select(figures.error.array() / (2 * root), figures.error);
  return figures;
}

Figures Tally::interval_coverage() const {
  return means_of(MomentRows(columns_).covered, columns_.ends());
}

Figures Tally::interval_power() const {
  return means_of(MomentRows(columns_).excluded, columns_.ends());
}

Figures Tally::interval_width() const {
  return means_of(MomentRows(columns_).widths, columns_.ends());
}

Figures Tally::rejection_rates(double alpha) const {
  require_alpha(alpha);
  const double bins = std::round(alpha * kBins);
  require(std::abs(alpha * kBins - bins) < 1e-9,
          "a study that keeps only its summary knows levels to three decimal places");
  return proportions(
      state_.histograms.leftCols(static_cast<Index>(bins)).rowwise().sum().cast<double>(),
      state_.histograms.rowwise().sum().cast<double>());
}

Figures Tally::coverage(double level) const {
  Figures figures = part_of(rejection_rates(1 - level), 0, std::ssize(columns_.statistics));
  figures.value = 1 - figures.value.array();
  return figures;
}

Figures Tally::power(double alpha) const {
  const Index count = std::ssize(columns_.statistics);
  return part_of(rejection_rates(alpha), columns_.tests() - count, count);
}

Figures rejection_rates(const MatrixView& p_values, double alpha) {
  require_alpha(alpha);
  return proportions((p_values.array() <= alpha).colwise().count().cast<double>(),
                     (!p_values.array().isNaN()).colwise().count().cast<double>());
}

}  // namespace mixinfer
