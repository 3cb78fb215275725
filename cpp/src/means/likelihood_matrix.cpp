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

  void cover(double mean, double reach_above, std::vector<GridPoint>& points) {
    const double z = family_.to_scale(mean, exposure_) - origin_;
    next_ = std::max(next_, std::ceil((z - kGridReach) / kGridStep));
    if (next_ * kGridStep > z + reach_above) return;
    for (double previous = at(next_ - 1); next_ * kGridStep <= z + reach_above; ++next_) {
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

/// The rows in groups, from the narrowest likelihoods to the widest; none if one group would do.
std::vector<RowLikelihood> parts_by_width(const RowLikelihood& likelihood,
                                          const Execution& execution) {
  constexpr Index kLeastRows = 128;
  // In standard deviations across the support. Rows that see fewer have no band to speak of.
  constexpr double kLeastSpan = 30;
  const Rows& rows = likelihood.rows();
  if (rows.plain() || rows.size() <= 2 * kLeastRows) return {};
  const FamilyModel& family = likelihood.family();
  const auto [low, high] = likelihood.support();
  std::map<double, std::vector<Row>, std::greater<>> levels;
  for (Index i = 0; i < rows.size(); ++i) {
    const double exposure = rows[i].exposure;
    const double span = family.to_scale(high, exposure) - family.to_scale(low, exposure);
    levels[std::floor(std::log(std::max(span / kLeastSpan, 1.0)))].push_back(rows[i]);
  }
  std::vector<std::vector<Row>> groups(1);
  for (const auto& [level, members] : levels) {
    if (std::ssize(groups.back()) >= kLeastRows) groups.emplace_back();
    groups.back().insert(groups.back().end(), members.begin(), members.end());
  }
  std::vector<RowLikelihood> parts;
  if (groups.size() == 1) return parts;
  parts.reserve(groups.size());
  for (auto& group : groups)
    parts.push_back(likelihood.of(Rows(std::move(group), execution), execution));
  return parts;
}

}  // namespace

std::vector<double> starting_grid(const RowLikelihood& likelihood) {
  const auto [low, high] = likelihood.support();
  const FamilyModel& family = likelihood.family();
  const Rows& rows = likelihood.rows();
  const double unit = rows[0].exposure;
  // A censored row's likelihood is concave as it levels off, so an atom may sit anywhere above it
  // until all the rows together have under 0.001 left to gain.
  const double censored_reach = std::sqrt(2 * std::log(1000 * rows.counts().sum()));
  std::vector<GridPoint> points;
  std::map<int, Lattice> lattices;
  for (Index i = 0; i < rows.size(); ++i) {
    const double mean = std::clamp(rows[i].rate(), low, high);
    const int level = std::ilogb(rows[i].exposure / unit * 1.5);
    lattices.try_emplace(level, family, std::ldexp(unit, level), mean)
        .first->second.cover(mean, rows[i].censored != 0 ? censored_reach : kGridReach, points);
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
    : whole_(&likelihood),
      parts_(parts_by_width(likelihood, execution)),
      loglik_offset_(likelihood.loglik_offset()) {
  Index height = 0;
  Index entries = 0;
  bool has_plateau = false;
  for (std::size_t t = 0; t < std::max<std::size_t>(1, parts_.size()); ++t) {
    tiers_.push_back({{height, height + source(t).rows().padded_size()}});
    height = tiers_[t].rows.last;
    has_plateau = has_plateau || source(t).plateau().size() > 0;
    for (const double mean : means) entries += source(t).varying_band(mean).size();
  }
  require<LimitExceeded>(entries <= kMostEntries, "the data spread over so many standard ",
                         "deviations of the ", likelihood.family().name, " family that their ",
                         "likelihood needs over 2 GB; a family with more variance would suit them");
  counts_.resize(height);
  best_means_.resize(height);
  plateau_.setZero(has_plateau ? height : 0);
  for (std::size_t t = 0; t < tiers_.size(); ++t) {
    const RowLikelihood& part = source(t);
    const Band rows = tiers_[t].rows;
    counts_.segment(rows.first, rows.size()) = part.rows().counts();
    if (part.plateau().size() > 0) plateau_.segment(rows.first, rows.size()) = part.plateau();
    for (Index i = 0; i < rows.size(); ++i) best_means_[rows.first + i] = part.best_mean(i);
  }
  insert(means, execution);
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
  Tier& tier = tiers_.emplace_back(Tier{{0, height}});
  for (Index j = 0; j < dense.cols(); ++j) {
    tier.columns.push_back({static_cast<double>(j), tier.rows, values + j * height});
  }
}

void LikelihoodMatrix::insert(const std::vector<double>& means, const Execution& execution) {
  for (std::size_t t = 0; t < tiers_.size(); ++t) {
    auto& [rows, columns] = tiers_[t];
    const Index old_size = std::ssize(columns);
    Index entries = 0;
    columns.reserve(columns.size() + means.size());
    for (const double mean : means) {
      entries += columns.emplace_back(Column{mean, source(t).varying_band(mean)}).band.size();
    }
    double* values = storage_.emplace_back(entries).data();
    prefer_huge_pages(values, entries);
    for (Index j = old_size; j < std::ssize(columns); ++j) {
      if (j % 64 == 63) execution.checkpoint();
      Column& column = columns[j];
      source(t).evaluate(column.mean, column.band, values);
      column.band = {rows.first + column.band.first, rows.first + column.band.last};
      column.values = values;
      values += column.band.size();
    }
    std::inplace_merge(columns.begin(), columns.begin() + old_size, columns.end(),
                       [](const Column& a, const Column& b) { return a.mean < b.mean; });
  }
}

Index LikelihoodMatrix::find(double mean) const {
  const std::vector<Column>& columns = tiers_[0].columns;
  const auto above = std::partition_point(columns.begin() + 1, columns.end(),
                                          [&](const Column& column) { return column.mean < mean; });
  const bool below = above == columns.end() || mean - (above - 1)->mean < above->mean - mean;
  return above - columns.begin() - (below ? 1 : 0);
}

}  // namespace mixinfer
