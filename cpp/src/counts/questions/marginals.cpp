#include "counts/questions/marginals.hpp"

#include <algorithm>
#include <cmath>

#include "counts/row_reader.hpp"
#include "numeric/elementary.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

Index bin_of(const Histogram& histogram, double count, double trials) {
  // The nudge puts a share that lies on an edge in the upper bin, however it was rounded.
  const double value = histogram.of_shares ? count / trials + 1e-13 : count;
  const Vector& edges = histogram.edges;
  const double place = (value - edges[0]) / (edges[1] - edges[0]);
  return static_cast<Index>(std::clamp(place, 0.0, static_cast<double>(edges.size() - 2)));
}

}  // namespace

Model pooled(const Model& model, std::span<const Index> kept) {
  const Index size = std::ssize(kept);
  const Layout layout(model.kind().fields(), model.components(), size + 1);
  Vector parameters(layout.size());
  for (std::size_t b = 0; b < layout.blocks().size(); ++b) {
    const auto from = model.layout().blocks()[b].of(model.parameters());
    auto to = layout.blocks()[b].of(parameters);
    if (layout.blocks()[b].field.kind != FieldKind::categories) {
      to = from;
      continue;
    }
    for (Index j = 0; j < size; ++j) to[j] = from[kept[j]];
    to[size] = std::max(1 - to.head(size).sum(), 0.0);
  }
  return {model.kind(), model.components(), size + 1, std::move(parameters)};
}

double count_in(std::span<const Cell> row, Index category) {
  const auto found = std::ranges::lower_bound(row, category, {}, &Cell::column);
  return found != row.end() && found->column == category ? found->count : 0;
}

CountMoments::CountMoments(const Model& model)
    : share(model.mean(1)), linear(Vector::Zero(model.categories())), quadratic(linear) {
  for (Index l = 0; l < model.components(); ++l) {
    const Spread own = model.kind().spread(model, l);
    const Vector between = own.variances();
    const auto p = own.mean.array();
    linear.array() += model.weights()[l] * (p * (1 - p) - between.array()).max(0.0);
    quadratic.array() +=
        model.weights()[l] * (between.array().max(0.0) + (p - share.array()).square());
  }
}

void CountMoments::standardize(double* counts, double trials) const {
  vectorized([=, size = share.size(), p = share.data(), a = linear.data(), b = quadratic.data()] {
    MIXINFER_SIMD
    for (Index j = 0; j < size; ++j) {
      const double excess = counts[j] - trials * p[j];
      const double residual = excess / std::sqrt(trials * (a[j] + trials * b[j]));
      counts[j] = std::abs(excess) <= 4 * kEpsilon * counts[j] ? 0 : residual;
    }
  });
}

Histograms::Histograms(const ModelKind& kind, ClusterSizes sizes, double budget)
    : sizes_(std::move(sizes)), budget_(budget) {
  double outcomes = 0;
  for (const SizeClass size : sizes_) {
    outcomes += static_cast<double>(size.trials) + 1;
    clusters_ += size.clusters;
  }
  if (outcomes > budget) return;
  SparseRows rows{.columns = 2};
  for (const SizeClass size : sizes_) {
    const auto trials = static_cast<std::uint32_t>(size.trials);
    for (std::uint32_t count = 0; count <= trials; ++count) {
      if (count > 0) rows.cells.push_back({0, count});
      if (count < trials) rows.cells.push_back({1, trials - count});
      rows.end_row(size.clusters);
    }
  }
  outcomes_ = std::make_unique<Table>(std::move(rows));
  likelihood_ = kind.likelihood(*outcomes_);
}

Histogram Histograms::operator()(const Model& model, const Table& table, Index category, Index bins,
                                 Rng& rng, const Execution& execution) const {
  const Model pair = pooled(model, std::array{category});
  Histogram out{.of_shares = sizes_.size() > 1, .edges = edges_for(pair, table, category, bins)};
  out.observed.setZero(out.edges.size() - 1);
  for (Index i = 0; i < table.rows(); ++i) {
    if (table.total[i] == 0) continue;
    out.observed[bin_of(out, count_in(table.row(i), category), table.total[i])] +=
        table.frequency[i];
  }
  out.by_component.setZero(model.components(), out.observed.size());
  if (outcomes_) {
    sum_expected(pair, out, execution);
  } else {
    draw_expected(pair, out, rng, execution);
  }
  out.expected = out.by_component.colwise().sum();
  return out;
}

// The bins cover the data, and three standard deviations about the model's mean.
Vector Histograms::edges_for(const Model& pair, const Table& table, Index category,
                             Index bins) const {
  constexpr double kMostSingleCounts = 25;
  const auto largest = static_cast<double>(sizes_.back().trials);
  const CountMoments moments(pair);
  const double reach = 3 * std::sqrt(moments.variance(0, largest)) / largest;
  double low = std::max(moments.share[0] - reach, 0.0);
  double high = std::min(moments.share[0] + reach, 1.0);
  for (Index i = 0; i < table.rows(); ++i) {
    if (table.total[i] == 0 || table.frequency[i] == 0) continue;
    const double share = count_in(table.row(i), category) / table.total[i];
    low = std::min(low, share);
    high = std::max(high, share);
  }
  const double wanted = bins > 0 ? static_cast<double>(bins)
                                 : std::clamp(std::round(2 * std::pow(clusters_, 0.4)), 6.0, 50.0);
  if (sizes_.size() > 1) {
    if (high == low) return Vector::LinSpaced(2, 0, 1);
    const double distinct = bins > 0 ? wanted : std::ceil((high - low) * largest) + 1;
    return Vector::LinSpaced(static_cast<Index>(std::min(wanted, distinct)) + 1, low, high);
  }
  const bool each_count = bins == 0 && largest <= kMostSingleCounts;
  const double first = each_count ? 0 : std::round(low * largest);
  const double counts = (each_count ? largest : std::round(high * largest)) - first + 1;
  const double width = each_count ? 1 : std::ceil(counts / wanted);
  const double used = std::ceil(counts / width);
  return Vector::LinSpaced(static_cast<Index>(used) + 1, 0, used).array() * width + (first - 0.5);
}

void Histograms::sum_expected(const Model& pair, Histogram& out, const Execution& execution) const {
  const Table& outcomes = *outcomes_;
  const Matrix log_joint = likelihood_->log_joint(pair.layout(), pair.parameters(), execution);
  for (Index i = 0; i < outcomes.rows(); ++i) {
    const Index bin = bin_of(out, count_in(outcomes.row(i), 0), outcomes.total[i]);
    for (Index l = 0; l < pair.components(); ++l) {
      out.by_component(l, bin) +=
          outcomes.frequency[i] * simd::exp(log_joint(i, l) + outcomes.log_coefficient[i]);
    }
  }
}

void Histograms::draw_expected(const Model& pair, Histogram& out, Rng& rng,
                               const Execution& execution) const {
  const ComponentSampler draw = pair.kind().sampler(pair);
  for (const SizeClass size : sizes_) {
    for (Index l = 0; l < pair.components(); ++l) {
      execution.checkpoint();
      const double clusters = size.clusters * pair.weights()[l];
      const auto draws = static_cast<Index>(std::ceil(budget_ * clusters / clusters_));
      for (Index i = 0; i < draws; ++i) {
        std::array<std::int64_t, 2> counts{};
        draw(l, size.trials, rng, counts.data());
        const Index bin =
            bin_of(out, static_cast<double>(counts[0]), static_cast<double>(size.trials));
        out.by_component(l, bin) += clusters / static_cast<double>(draws);
      }
      out.draws += draws;
    }
  }
}

Histogram histogram(const Model& model, const Counts& counts, Index category, Index bins,
                    const Execution& execution) {
  constexpr double kBudget = 2e6;
  constexpr Index kMaxBins = 100'000;
  require_categories(model, counts.categories());
  require(counts.clusters() > 0, "no row holds a count above 0");
  require(category >= 0 && category < counts.categories(), "category must lie between 0 and ",
          counts.categories() - 1, "; got ", category);
  require(bins >= 0 && bins <= kMaxBins, "bins must lie between 1 and ", kMaxBins, "; got ", bins);
  Rng rng(0);
  const Histograms make(model.kind(), counts.sizes(), kBudget);
  return make(model, counts.table(), category, bins, rng, execution);
}

Matrix residuals(const Model& model, const CountsView& counts, ResidualKind kind,
                 const Execution& execution) {
  constexpr double kMaxCells = 5e8;
  const RowReader& rows = counts.reader();
  require_categories(model, rows.columns);
  require<LimitExceeded>(static_cast<double>(rows.rows) * rows.columns <= kMaxCells,
                         "residuals may have at most ", kMaxCells,
                         " cells; ask for those of some rows at a time");
  std::vector<CountMoments> moments;
  Matrix memberships;
  if (kind == ResidualKind::marginal) {
    moments.emplace_back(model);
  } else {
    memberships = model.memberships(counts, execution);
    const Model equal = model.with_parameters(floored(model.parameters()));
    for (Index l = 0; l < model.components(); ++l) {
      moments.emplace_back((model.weights()[l] > 0 ? model : equal).with_components(std::array{l}));
    }
  }
  Matrix result(rows.rows, rows.columns);
  prefer_huge_pages(result.data(), result.size());
  const Blocks blocks{.stage = "residuals", .overhead = rows.columns};
  for_each_block(rows, blocks, execution, [&](Index first, Index last, const Execution& /*inner*/) {
    std::vector<Cell> space;
    result.middleRows(first, last - first).setZero();
    for (Index i = first; i < last; ++i) {
      Index source = 0;
      if (kind == ResidualKind::component) memberships.row(i).maxCoeff(&source);
      std::int64_t trials = 0;
      for (const Cell cell : rows.read(i, space)) {
        result(i, cell.column) = cell.count;
        trials += cell.count;
      }
      moments[source].standardize(&result(i, 0), static_cast<double>(trials));
    }
  });
  return result;
}

}  // namespace mixinfer
