#include "means/likelihood_matrix.hpp"

#include <cmath>
#include <map>

#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kMostEntries = Index{1} << 28;
/// On the variance-stabilising scale.
constexpr double kGridStep = 0.25;
constexpr double kGridReach = 2.5;
constexpr int kBackgroundCells = 12;

struct GridPoint {
  double mean;
  /// A point nearer than this to the one before adds nothing.
  double clearance;
};

/// The even grid that serves the rows of one exposure, laid down as they arrive in order.
class Lattice {
 public:
  Lattice(const FamilyModel& family, double exposure, double anchor)
      : family_(family), exposure_(exposure), origin_(family.to_scale(anchor, exposure)) {}

  void cover(double mean, std::vector<GridPoint>& points) {
    const double z = family_.to_scale(mean, exposure_) - origin_;
    next_ = std::max(next_, std::ceil((z - kGridReach) / kGridStep));
    if (next_ * kGridStep > z + kGridReach) return;
    for (double previous = at(next_ - 1); next_ * kGridStep <= z + kGridReach; ++next_) {
      const double point = at(next_);
      points.push_back({point, (point - previous) / 2});
      previous = point;
    }
  }

 private:
  double at(double step) const { return family_.from_scale(origin_ + step * kGridStep, exposure_); }

  const FamilyModel& family_;
  double exposure_;
  double origin_;
  double next_ = -kInfinity;
};

}  // namespace

std::vector<double> starting_grid(const RowLikelihood& likelihood) {
  const auto [low, high] = likelihood.support();
  const FamilyModel& family = likelihood.family();
  const Rows& rows = likelihood.rows();
  const double unit = rows[0].exposure;
  std::vector<GridPoint> points;
  std::map<int, Lattice> lattices;
  for (Index i = 0; i < rows.size(); ++i) {
    const double mean = std::clamp(rows[i].rate(), low, high);
    const int level = std::ilogb(rows[i].exposure / unit * 1.5);
    lattices.try_emplace(level, family, std::ldexp(unit, level), mean)
        .first->second.cover(mean, points);
  }
  const double start = family.to_scale(low, unit);
  const double step = (family.to_scale(high, unit) - start) / kBackgroundCells;
  for (int cell = 1; cell < kBackgroundCells; ++cell) {
    const double mean = family.from_scale(start + cell * step, unit);
    points.push_back({mean, (mean - family.from_scale(start + (cell - 1) * step, unit)) / 2});
  }
  std::sort(points.begin(), points.end(),
            [](const GridPoint& a, const GridPoint& b) { return a.mean < b.mean; });
  std::vector<double> grid{low};
  for (const auto& [mean, clearance] : points) {
    if (mean - grid.back() > clearance && high - mean > clearance / 8) grid.push_back(mean);
  }
  grid.push_back(high);
  return grid;
}

LikelihoodMatrix::LikelihoodMatrix(const RowLikelihood& likelihood,
                                   const std::vector<double>& means, const Execution& execution)
    : counts_(likelihood.rows().counts()),
      plateau_(likelihood.plateau()),
      best_means_(counts_.size()),
      loglik_offset_(likelihood.loglik_offset()) {
  for (Index i = 0; i < counts_.size(); ++i) best_means_[i] = likelihood.best_mean(i);
  insert(likelihood, means, execution);
}

LikelihoodMatrix::LikelihoodMatrix(const MatrixView& dense, const VectorView& frequencies,
                                   const Execution& execution) {
  require(dense.size() > 0, "the likelihood matrix is empty");
  require(frequencies.size() == 0 || frequencies.size() == dense.rows(), "frequencies has ",
          frequencies.size(), " entries, but the likelihood has ", dense.rows(), " rows");
  std::vector<Index> seen;
  for (Index i = 0; i < dense.rows(); ++i) {
    const double count = frequencies.size() == 0 ? 1 : frequencies[i];
    require(count >= 0 && count < kInfinity, "frequencies must be at least 0; row ", i + 1, " has ",
            count);
    if (count > 0) seen.push_back(i);
  }
  require(!seen.empty(), "every frequency is 0");
  const auto rows = static_cast<Index>(seen.size());
  const Index height = padded(rows);
  seen.resize(height, seen.back());
  counts_.resize(height);
  best_means_.resize(height);
  Vector peaks(height);
  double* values = storage_.emplace_back(height * dense.cols()).data();
  // A strip of rows stays in the cache while it is checked, scaled and transposed.
  constexpr Index kStrip = 64;
  const Loop strips{(height + kStrip - 1) / kStrip, {}, 2e-9 * dense.size()};
  parallel_for(strips, execution, [&](Index strip, const Execution&) {
    const Index first = strip * kStrip;
    const Index last = std::min(height, first + kStrip);
    for (Index i = first; i < last; ++i) {
      const auto row = dense.row(seen[i]);
      peaks[i] = row.maxCoeff();
      require(row.minCoeff() >= 0 && std::isfinite(row.sum()), "row ", seen[i] + 1,
              " of the likelihood has a negative, infinite or missing entry");
      require(std::isnormal(peaks[i]), "row ", seen[i] + 1, " of the likelihood is all 0");
      best_means_[i] = std::find(row.data(), row.data() + row.size(), peaks[i]) - row.data();
      counts_[i] = i >= rows ? 0 : frequencies.size() == 0 ? 1 : frequencies[seen[i]];
    }
    for (Index j = 0; j < dense.cols(); ++j) {
      for (Index i = first; i < last; ++i) {
        const double value = dense(seen[i], j);
        values[j * height + i] = value > 1e-100 * peaks[i] ? value / peaks[i] : 0;
      }
    }
  });
  loglik_offset_ = counts_.dot(peaks.array().log().matrix());
  for (Index j = 0; j < dense.cols(); ++j) {
    columns_.push_back({static_cast<double>(j), {0, height}, values + j * height});
  }
}

void LikelihoodMatrix::insert(const RowLikelihood& likelihood, const std::vector<double>& means,
                              const Execution& execution) {
  const Index old_size = size();
  Index entries = 0;
  columns_.reserve(columns_.size() + means.size());
  for (const double mean : means) {
    entries += columns_.emplace_back(Column{mean, likelihood.varying_band(mean)}).band.size();
  }
  entries_ += entries;
  require<LimitExceeded>(entries_ <= kMostEntries, "the data spread over so many standard ",
                         "deviations of the ", likelihood.family().name, " family that their ",
                         "likelihood needs over 2 GB; a family with more variance would suit them");
  double* values = storage_.emplace_back(entries).data();
  for (Index j = old_size; j < size(); ++j) {
    if (j % 64 == 63) execution.checkpoint();
    Column& column = columns_[j];
    likelihood.evaluate(column.mean, column.band, values);
    column.values = values;
    values += column.band.size();
  }
  std::inplace_merge(columns_.begin(), columns_.begin() + old_size, columns_.end(),
                     [](const Column& a, const Column& b) { return a.mean < b.mean; });
}

Index LikelihoodMatrix::find(double mean) const {
  const auto above = std::partition_point(columns_.begin() + 1, columns_.end(),
                                          [&](const Column& column) { return column.mean < mean; });
  const bool below = above == columns_.end() || mean - (above - 1)->mean < above->mean - mean;
  return above - columns_.begin() - (below ? 1 : 0);
}

}  // namespace mixinfer
