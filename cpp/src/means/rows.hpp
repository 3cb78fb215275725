// A sample in the forms that the likelihood reads: in blocks as it is, or as a short sorted table.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "means/family_model.hpp"
#include "mixinfer/means/sample.hpp"
#include "mixinfer/numeric/execution.hpp"

namespace mixinfer {

struct Row {
  double x = 0;
  double exposure = 1;
  double censored = 0;
  double count = 1;

  double rate() const { return x / exposure; }
};

/// A few rows of a sample, with ones standing in for absent exposures and frequencies.
struct Block : RowSpan {
  static constexpr Index kSize = 512;
  using Buffer = std::array<double, kSize>;

  Block(const Sample& sample, Index first);
  static Index count_in(const Sample& sample) { return (sample.values.size() + kSize - 1) / kSize; }

  Row operator[](Index i) const {
    return {x[i], exposure[i], censored == nullptr ? 0 : censored[i], counts[i]};
  }

  const double* counts;
};

/// Distinct rows in order of their rates, padded to whole vectors by copies of the last with a
/// count of 0.
class Rows {
 public:
  explicit Rows(std::vector<Row> rows, const Execution& execution = {});
  Rows(const Sample& sample, const Execution& execution);

  Index size() const { return size_; }
  Index padded_size() const { return table_.cols(); }
  Row operator[](Index i) const { return {table_(0, i), table_(1, i), table_(2, i), table_(3, i)}; }
  RowSpan span(Index first, Index last) const {
    return {&table_(0, first), &table_(1, first), censored_ ? &table_(2, first) : nullptr,
            last - first};
  }
  RowSpan span() const { return span(0, padded_size()); }
  Eigen::Map<const Vector> counts() const { return {&table_(3, 0), padded_size()}; }
  /// The position of a row that is among these.
  Index find(const Row& row) const;
  Sample to_sample() const;
  /// No row is censored, and all share one exposure.
  bool plain() const { return plain_; }

 private:
  Matrix table_;
  Index size_ = 0;
  bool censored_ = false;
  bool plain_ = true;
};

/// The sample as a frequency table, if that makes it much shorter.
std::optional<Sample> tabulate(const Sample& sample, const Execution& execution);

/// Replaces the rows in each cell of the variance-stabilising scale by a two-point Gauss rule,
/// which keeps their first three moments. Empty if that would not halve their number.
std::optional<Rows> condense(const Sample& sample, const FamilyModel& family, double cell_width,
                             const Execution& execution);

/// Calls `attempt(rows, original)` on ever finer summaries of the sample until it returns true.
/// `original` is the sample to check the answer against; it is null when `rows` are exact, and that
/// attempt is the last.
template <class Attempt>
void with_fewest_rows(const Sample& sample, const FamilyModel& family, const Execution& execution,
                      const Attempt& attempt) {
  constexpr Index kFewRows = 256;
  constexpr Index kManyNodes = 50'000;
  constexpr double kWidestCell = 0.25;
  const std::optional<Sample> table =
      sample.values.size() > kFewRows ? tabulate(sample, execution) : std::nullopt;
  const Sample& source = table ? *table : sample;
  if (source.values.size() > kFewRows) {
    const double observations =
        source.frequencies.size() > 0 ? source.frequencies.sum() : source.values.size();
    // The rule's error falls as the fourth power of the width.
    double width = std::min(kWidestCell, 1.5 * std::pow(observations, -0.25));
    std::optional<Rows> nodes = condense(source, family, width, execution);
    // Unequal exposures can fill so many cells that wider ones are worth a try.
    if ((nodes ? nodes->size() : source.values.size()) > kManyNodes && width < kWidestCell) {
      width = kWidestCell;
      nodes = condense(source, family, width, execution);
    }
    while (nodes) {
      if (attempt(*nodes, &source)) return;
      width /= 2;
      nodes = width > 1e-4 ? condense(source, family, width, execution) : std::nullopt;
    }
  }
  attempt(Rows(source, execution), static_cast<const Sample*>(nullptr));
}

}  // namespace mixinfer
