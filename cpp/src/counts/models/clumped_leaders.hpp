// The random-clumped model for one row: which category led it, and what follows from that.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "counts/models/clumped.hpp"
#include "numeric/elementary.hpp"

namespace mixinfer {

/// What a category's cells need, at given parameters.
struct ClumpedCategory {
  double p;
  double log_p;
  /// b - 1 and log b.
  double gain;
  double log_b;
  /// A trial's probability when the category leads, q p + rho, with its logarithm and inverse.
  double log_led;
  double over_led;
};

struct Clumping {
  /// Stands in for the infinite b at rho = 1.
  static constexpr double kLargestGain = 1e300;

  Clumping(const Layout& layout, const Vector& parameters)
      : dispersion(layout, parameters),
        rho(dispersion.rho()),
        q(dispersion.one_less_rho()),
        log_q(dispersion.log_one_less_rho()) {
    categories.reserve(layout.categories());
    for (const double p : layout.probs(0).of(parameters)) {
      const double gain = rho < q * p * kLargestGain ? rho / (q * p) : kLargestGain;
      const double led = q * p + rho;
      categories.push_back({p, simd::log(p), gain, simd::log1p(gain), simd::log(led), 1 / led});
    }
  }

  Dispersion dispersion;
  double rho;
  double q;
  double log_q;
  std::vector<ClumpedCategory> categories;
};

/// One row's probability, and the chance that each category led it.
class Leaders {
 public:
  explicit Leaders(const Clumping& model) : model_(model) {}

  /// The row must have a cell.
  void find(std::span<const Cell> row, double total) {
    row_ = row;
    total_ = total;
    shares.resize(row.size());
    double seen = 0;
    for (std::size_t c = 0; c < row.size(); ++c) {
      shares[c] = category(c).log_p + row[c].count * category(c).log_b;
      seen += category(c).p;
    }
    top = std::ranges::max_element(shares) - shares.begin();
    // The sum is at least 1, so only a larger term needs to be scaled down.
    const double shift = std::max(0.0, shares[top]);
    const double unit = simd::exp(-shift);
    const double unseen = row.size() < model_.categories.size() ? std::max(0.0, 1 - seen) : 0;
    vectorized([shift, values = shares.data(), size = std::ssize(row)] {
      MIXINFER_SIMD
      for (Index c = 0; c < size; ++c) values[c] = simd::exp(values[c] - shift);
    });
    double others = unseen * unit;
    for (std::size_t c = 0; c < row.size(); ++c) others += c == top ? 0 : shares[c];
    const double sum = shares[top] + others;
    for (double& share : shares) share /= sum;
    per_unseen = unit / sum;
    unseen_share = unseen * per_unseen;
    doubt = others / sum;
    log_scaled_sum_ = simd::log(sum);
    is_scaled_ = shift > 0;
    is_faint_ = shift + log_scaled_sum_ < 1;
  }

  /// Without the multinomial coefficient. The likeliest leader's q^x and b^x are merged, since they
  /// cancel near rho = 1.
  double log_probability() const {
    double sum = log_scaled_sum_;
    for (std::size_t c = 0; c < row_.size(); ++c) {
      const ClumpedCategory& at = category(c);
      sum += c == top && is_scaled_ ? at.log_p + row_[c].count * at.log_led
                                    : row_[c].count * (at.log_p + model_.log_q);
    }
    return sum;
  }

  /// The chance that a trial in this cell followed, had its category led.
  double followed(std::size_t c) const { return model_.rho * category(c).over_led; }

  /// The expected number of the cell's picks by `probs`, the leader's included.
  double picks(std::size_t c) const {
    const double own = model_.q * category(c).p * category(c).over_led;
    return shares[c] + row_[c].count * ((c == top ? doubt : 1 - shares[c]) + shares[c] * own);
  }

  /// The derivative in rho, had the cell's category led; for any other category, it is -m / q.
  double slope_if_led(std::size_t c) const {
    return row_[c].count * (1 - category(c).p) * category(c).over_led -
           (total_ - row_[c].count) / model_.q;
  }

  /// The derivative in rho.
  double slope() const {
    if (is_faint_) return faint_slope();
    double sum = -unseen_share * total_ / model_.q;
    for (std::size_t c = 0; c < row_.size(); ++c) sum += shares[c] * slope_if_led(c);
    return sum;
  }

  const ClumpedCategory& category(std::size_t c) const { return model_.categories[row_[c].column]; }

  /// For each cell.
  std::vector<double> shares;
  /// The likeliest cell, and the chance that it did not lead.
  std::size_t top = 0;
  double doubt = 0;
  /// The chance that a category with no count led: divided by its probability, and in all.
  double per_unseen = 0;
  double unseen_share = 0;

 private:
  /// Near rho = 0 the slopes of the leaders cancel to a term in rho. This form never adds the parts
  /// that cancel: it works with the excess of each power of b over 1.
  double faint_slope() const {
    double counted = 0;
    double excess = 0;
    for (std::size_t c = 0; c < row_.size(); ++c) {
      const ClumpedCategory& at = category(c);
      const double x = row_[c].count;
      const double power = simd::expm1((x - 1) * at.log_b);
      counted += x * power;
      excess += at.p * (power + at.gain * (1 + power));
    }
    const double q = model_.q;
    return (counted + total_ * (model_.rho - q * excess)) / (q * q * (1 + excess));
  }

  const Clumping& model_;
  std::span<const Cell> row_;
  double total_ = 0;
  double log_scaled_sum_ = 0;
  bool is_scaled_ = false;
  bool is_faint_ = false;
};

}  // namespace mixinfer
