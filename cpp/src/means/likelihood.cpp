#include "means/likelihood.hpp"

#include <cmath>

#include "numeric/elementary.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// A fitted density is at least about 1 / n of a row's peak, so ratios below this cannot matter.
constexpr double kNegligibleLog = -60;
/// A ratio above this rounds to 1.
constexpr double kCertainLog = -1e-16;
/// With this few rows, finding the bands costs more than it saves.
constexpr Index kDenseRows = 64;

/// Adds weight exp(terms) to the sums exp(shifts) totals, moving the shifts so none overflows.
void accumulate(const double* terms, double log_weight, Index size, double* shifts,
                double* totals) {
  vectorized([=] {
    MIXINFER_SIMD
    for (Index i = 0; i < size; ++i) {
      const double excess = terms[i] + log_weight - shifts[i];
      const double factor = simd::exp(-std::abs(excess));
      totals[i] = excess > 0 ? totals[i] * factor + 1 : totals[i] + factor;
      shifts[i] = excess > 0 ? terms[i] + log_weight : shifts[i];
    }
  });
}

}  // namespace

RowLikelihood::RowLikelihood(Rows rows, Family family, Interval support, const Execution& execution)
    : rows_(std::move(rows)),
      family_(std::move(family)),
      support_(support),
      best_means_(rows_.padded_size()),
      peaks_(rows_.padded_size()) {
  for (Index i = 0; i < rows_.padded_size(); ++i) {
    const Row row = rows_[i];
    best_means_[i] =
        row.censored != 0 ? support.high : std::clamp(row.rate(), support.low, support.high);
  }
  Vector constants(rows_.padded_size());
  family_.model().kernels(rows_.span(), best_means_.data(), peaks_.data());
  family_.model().constants(rows_.span(), constants.data());
  loglik_offset_ = rows_.counts().dot(peaks_ + constants);
  if (rows_.size() > kDenseRows) find_reaches(execution);
}

void RowLikelihood::require_rows_within_reach() const {
  constexpr double kImpossibleLog = -40;
  for (Index i = 0; i < rows_.size(); ++i) {
    const Row row = rows_[i];
    const double rate = row.rate();
    // A lifetime far below the least mean has a low likelihood but is not surprising.
    const bool may_be_tiny = !family().has_mean(0) && rate < support_.low;
    if (best_means_[i] == rate || may_be_tiny) continue;
    const double ideal = row.censored != 0 ? 0 : family().kernel(row.x, row.exposure, rate);
    require(peaks_[i] - ideal > kImpossibleLog, "the support (", support_.low, ", ", support_.high,
            ") cannot hold the data: no mean in it could give the value ", row.x, "; widen it");
  }
}

void RowLikelihood::find_reaches(const Execution& execution) {
  const Index size = rows_.size();
  lowest_.resize(size);
  highest_.resize(size);
  for (Index i = 0; i < size; ++i) {
    if (i % 64 == 63) execution.checkpoint();
    const Row row = rows_[i];
    const double z =
        family().to_scale(std::clamp(row.rate(), support_.low, support_.high), row.exposure);
    const auto reach = [&](double distance) {
      for (;; distance *= 1.5) {
        const double mean = family().from_scale(z + distance, row.exposure);
        if (mean <= support_.low || mean >= support_.high) return distance * kInfinity;
        double kernel = 0;
        family().kernels(rows_.span(i, i + 1), mean, &kernel);
        const double log_ratio = kernel - peaks_[i];
        const bool rising = row.censored != 0 && distance > 0;
        if (rising ? log_ratio > kCertainLog : log_ratio < kNegligibleLog) return mean;
      }
    };
    lowest_[i] = reach(-12);
    const bool unbounded = i > 0 && highest_[i - 1] == kInfinity;
    highest_[i] = unbounded ? kInfinity : std::max(reach(12), i > 0 ? highest_[i - 1] : -kInfinity);
  }
  for (Index i = size - 1; i > 0; --i) lowest_[i - 1] = std::min(lowest_[i - 1], lowest_[i]);
  while (first_censored_ < size && rows_[first_censored_].censored == 0) ++first_censored_;
  if (first_censored_ < size && highest_[first_censored_] < kInfinity) {
    plateau_ = Vector::Map(rows_.span().censored, rows_.padded_size());
  }
}

Band RowLikelihood::band(double mean) const {
  const Band varying = varying_band(mean);
  return {std::min(varying.first, first_censored_ / kMaxLanes * kMaxLanes), varying.last};
}

Band RowLikelihood::varying_band(double mean) const {
  if (lowest_.empty()) return {0, rows_.padded_size()};
  const Index first = std::lower_bound(highest_.begin(), highest_.end(), mean) - highest_.begin();
  const Index last = std::upper_bound(lowest_.begin(), lowest_.end(), mean) - lowest_.begin();
  return {first / kMaxLanes * kMaxLanes, padded(std::max(first, last))};
}

void RowLikelihood::evaluate(double mean, Band band, double* out) const {
  if (band.size() == 0) return;
  family().kernels(rows_.span(band.first, band.last), mean, out);
  vectorized([out, size = band.size(), peaks = peaks_.data() + band.first] {
    MIXINFER_SIMD
    for (Index i = 0; i < size; ++i) {
      const double log_ratio = out[i] - peaks[i];
      out[i] = simd::exp(log_ratio > kNegligibleLog ? log_ratio : -kInfinity);
    }
  });
}

void block_logliks(const RowSpan& block, const FamilyModel& family,
                   std::span<const MixingDistribution> mixings, Matrix& out) {
  out.resize(static_cast<Index>(mixings.size()), block.size);
  Block::Buffer constants, terms, totals;
  family.constants(block, constants.data());
  for (Index m = 0; m < out.rows(); ++m) {
    const MixingDistribution& mixing = mixings[m];
    double* shifts = &out(m, 0);
    out.row(m).setConstant(std::numeric_limits<double>::lowest());
    totals.fill(0);
    for (Index k = 0; k < mixing.means.size(); ++k) {
      if (mixing.weights[k] == 0) continue;
      family.kernels(block, mixing.means[k], terms.data());
      accumulate(terms.data(), std::log(mixing.weights[k]), block.size, shifts, totals.data());
    }
    vectorized([&] {
      MIXINFER_SIMD
      for (Index i = 0; i < block.size; ++i) shifts[i] += simd::log(totals[i]) + constants[i];
    });
  }
}

Vector full_logliks(const Sample& sample, const FamilyModel& family,
                    std::span<const MixingDistribution> mixings, const Execution& execution) {
  const Index blocks = Block::count_in(sample);
  Matrix sums = Matrix::Zero(blocks, static_cast<Index>(mixings.size()));
  const double seconds = 1e-9 * sums.size() * Block::kSize * mixings.front().means.size();
  parallel_for({blocks, "checking the likelihood", seconds}, execution,
               [&](Index task, const Execution&) {
                 const Block block(sample, task * Block::kSize);
                 Matrix logliks;
                 block_logliks(block, family, mixings, logliks);
                 const Eigen::Map<const Eigen::Array<double, 1, Eigen::Dynamic>> counts(
                     block.counts, block.size);
                 for (Index m = 0; m < logliks.rows(); ++m) {
                   // The floor keeps an impossible row that was never seen from giving NaN.
                   sums(task, m) = (counts * logliks.row(m).array().max(-1e280)).sum();
                 }
               });
  return sums.colwise().sum();
}

}  // namespace mixinfer
