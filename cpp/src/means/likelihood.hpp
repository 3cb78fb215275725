// The likelihood of each row as a function of the mean.
#pragma once

#include <span>
#include <vector>

#include "means/rows.hpp"
#include "mixinfer/means/mixing.hpp"

namespace mixinfer {

/// The rows from `first` up to `last`, both multiples of the vector width.
struct Band {
  Index first = 0;
  Index last = 0;

  Index size() const { return last - first; }
};

/// Each row's likelihood over its greatest value on the support. Far from a mean it is negligible,
/// so work follows a band of rows, and stays linear when the data span many standard deviations.
class RowLikelihood {
 public:
  RowLikelihood(Rows rows, Family family, Interval support, const Execution& execution);
  /// The same family and support for other rows.
  RowLikelihood of(Rows rows, const Execution& execution) const {
    return {std::move(rows), family_, support_, execution};
  }

  /// Throws if no mean in the support could have given some row.
  void require_rows_within_reach() const;

  const Rows& rows() const { return rows_; }
  const FamilyModel& family() const { return family_.model(); }
  Interval support() const { return support_; }
  /// The mean in the support that suits row `i` best.
  double best_mean(Index i) const { return best_means_[i]; }

  /// The rows whose ratio is not negligible.
  Band band(double mean) const;
  /// The same without the censored rows far below the mean, whose ratio has reached 1.
  Band varying_band(double mean) const;
  /// The ratios of the rows before a varying band: 1 if censored, else 0. Empty if none can be 1.
  const Vector& plateau() const { return plateau_; }
  /// Writes `band.size()` values.
  void evaluate(double mean, Band band, double* out) const;
  /// What turns the sum of the logarithms of these ratios into a log-likelihood.
  double loglik_offset() const { return loglik_offset_; }

 private:
  void find_reaches(const Execution& execution);

  Rows rows_;
  Family family_;
  Interval support_;
  Vector best_means_;
  Vector peaks_;
  double loglik_offset_ = 0;
  /// No row from this one on varies below `lowest_`, and none up to it above `highest_`.
  std::vector<double> lowest_, highest_;
  Vector plateau_;
  Index first_censored_ = 0;
};

/// Writes the log-likelihood of each row of `block` under each mixing, one mixing in each row.
void block_logliks(const RowSpan& block, const FamilyModel& family,
                   std::span<const MixingDistribution> mixings, Matrix& out);

/// The log-likelihood of the whole sample under each mixing, a block at a time.
Vector full_logliks(const Sample& sample, const FamilyModel& family,
                    std::span<const MixingDistribution> mixings, const Execution& execution);

}  // namespace mixinfer
