#include <algorithm>
#include <cmath>
#include <numeric>

#include "counts/fitting/essentials.hpp"
#include "counts/questions/marginals.hpp"
#include "counts/questions/simulated_tail.hpp"
#include "counts/resampling.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kMostCategoriesChecked = 12;

std::vector<Index> commonest(const Table& table, Index count) {
  std::vector<Index> order(table.columns);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + count, {},
                            [&](Index j) { return std::pair(-table.column_totals[j], j); });
  order.resize(count);
  return order;
}

double deviance(const Histogram& histogram) {
  // A bin that no draw reached may still be possible.
  const double least =
      histogram.draws > 0 ? histogram.expected.sum() / (2.0 * histogram.draws) : kFloor;
  double sum = 0;
  for (Index b = 0; b < histogram.observed.size(); ++b) {
    const double observed = histogram.observed[b];
    if (observed > 0) sum += observed * std::log(observed / std::max(histogram.expected[b], least));
  }
  return 2 * sum;
}

double mean_squared_residual(const Model& model, const Table& table) {
  const CountMoments moments(model);
  const auto square = [&](Index j, double count, double trials) {
    const double excess = count - trials * moments.share[j];
    return excess * excess / (moments.variance(j, trials) + kFloor);
  };
  // Every cell as if it were 0, and then what the others change.
  double sum = 0;
  for (const SizeClass size : table.sizes) {
    const auto m = static_cast<double>(size.trials);
    sum += size.clusters * m *
           (moments.share.array().square() /
            (moments.linear.array() + m * moments.quadratic.array() + kFloor))
               .sum();
  }
  for (Index i = 0; i < table.rows(); ++i) {
    for (const Cell cell : table.row(i)) {
      sum += table.frequency[i] * (square(cell.column, cell.count, table.total[i]) -
                                   square(cell.column, 0, table.total[i]));
    }
  }
  const Index used = (table.column_totals.array() > 0).count();
  return used < 2 ? 0 : sum / (table.clusters * static_cast<double>(used));
}

double correlation_error(const Model& model, const Table& table, std::span<const Index> chosen) {
  const Model few = pooled(model, chosen);
  const Vector share = few.mean(1);
  // The covariance in a cluster of m trials is m * linear + m^2 * quadratic.
  const Matrix quadratic = few.covariance(2) / 2 - few.covariance(1);
  const Matrix linear = few.covariance(1) - quadratic;
  const Index size = std::ssize(chosen);
  Matrix errors = Matrix::Zero(size, size);
  Vector excess(size);
  Vector scale(size);
  for (Index i = 0; i < table.rows(); ++i) {
    const double m = table.total[i];
    for (Index a = 0; a < size; ++a) {
      const double variance = m * (linear(a, a) + m * quadratic(a, a));
      excess[a] = count_in(table.row(i), chosen[a]) - m * share[a];
      scale[a] = variance > 0 ? 1 / std::sqrt(variance) : 0;
      for (Index b = 0; b < a; ++b) {
        const double covariance = m * (linear(a, b) + m * quadratic(a, b));
        errors(a, b) +=
            table.frequency[i] * (excess[a] * excess[b] - covariance) * scale[a] * scale[b];
      }
    }
  }
  return errors.squaredNorm() / table.clusters;
}

/// The statistic of each `Aspect`, for any data of one shape.
class Discrepancies {
 public:
  Discrepancies(const ModelKind& kind, const Table& table)
      : checked_(std::min(table.columns, kMostCategoriesChecked)),
        histograms_(kind, table.sizes, std::clamp(10 * table.clusters, 1000.0, 1e6)) {}

  Index size() const { return checked_ > 2 ? 3 : 2; }

  Vector operator()(const Model& model, const Table& table, Rng& rng,
                    const Execution& execution) const {
    const std::vector<Index> chosen = commonest(table, checked_);
    Vector statistics = Vector::Zero(size());
    // The second of two categories only mirrors the first.
    for (const Index category : std::span(chosen).first(checked_ == 2 ? 1 : checked_)) {
      statistics[0] += deviance(histograms_(model, table, category, 0, rng, execution));
    }
    statistics[1] = mean_squared_residual(model, table);
    if (size() > 2) statistics[2] = correlation_error(model, table, chosen);
    // Where the model is saturated only the error of the fit varies, and that must count as a tie.
    constexpr double kResolution = 1e-3;
    Vector steps = Vector::Constant(size(), kResolution);
    steps[1] /= std::pow(10, std::ceil(std::log10(table.clusters) / 2));
    return statistics.cwiseQuotient(steps).array().round() * steps.array();
  }

  double seconds() const { return 1e-7 * static_cast<double>(checked_) * histograms_.work(); }

 private:
  Index checked_;
  Histograms histograms_;
};

/// The p-value of each of `values` among them all.
Vector tails_of(const Vector& values, bool two_sided) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const auto count = static_cast<double>(sorted.size());
  return values.unaryExpr([&](double value) {
    const auto upper = sorted.end() - std::ranges::partition_point(
                                          sorted, [&](double x) { return !reaches(x, value); });
    const auto lower =
        std::ranges::partition_point(sorted, [&](double x) { return reaches(value, x); }) -
        sorted.begin();
    const auto tail = static_cast<double>(two_sided ? 2 * std::min(upper, lower) : upper);
    return std::min(tail / count, 1.0);
  });
}

/// Row 0 of `statistics` is the data's. Each row is judged by its least p-value, as Westfall and
/// Young (1993) propose, and among equals by its largest standardised statistic.
GoodnessOfFit combine(const Matrix& statistics) {
  const Index samples = statistics.rows();
  Vector least = Vector::Ones(samples);
  Vector farthest = Vector::Zero(samples);
  GoodnessOfFit result;
  for (Index a = 0; a < statistics.cols(); ++a) {
    const auto aspect = static_cast<Aspect>(a);
    const Vector values = statistics.col(a);
    const Vector tails = tails_of(values, aspect == Aspect::spread);
    const Vector centred = values.array() - values.mean();
    least = least.cwiseMin(tails);
    farthest = farthest.cwiseMax(centred.cwiseAbs() / (centred.norm() + 1e-6));
    result.checks.push_back({aspect, values[0], values.tail(samples - 1).mean(), tails[0]});
  }
  double as_extreme = 0;
  for (Index i = 0; i < samples; ++i) {
    const bool tied = least[i] == least[0] && (least[0] == 1 || reaches(farthest[i], farthest[0]));
    as_extreme += least[i] < least[0] || tied ? 1 : 0;
  }
  result.statistic = least[0];
  result.simulated.assign(least.begin() + 1, least.end());
  result.p_value = as_extreme / static_cast<double>(samples);
  return result;
}

}  // namespace

GoodnessOfFit goodness_of_fit(const Fit& whole, const SimulationOptions& options,
                              const Execution& execution) {
  require(whole.converged, "the fit did not converge, so its goodness of fit cannot be tested");
  require(whole.counts.clusters() > 0, "the fit has no data");
  require_whole_frequencies(whole.counts);
  const Essentials essentials(whole.counts.table(), execution);
  const Table& table = essentials.table();
  const Model model = essentials.narrow(whole.model);
  const Resampler draw(model, table.sizes, execution);
  const Discrepancies discrepancies(model.kind(), table);
  const double seconds = discrepancies.seconds() +
                         50 * model.kind().likelihood(table)->evaluation_seconds(model.layout());
  const Index replications = options.replications == 0
                                 ? std::min<Index>(replications_for(0, seconds, 2), 999)
                                 : replications_for(options.replications, seconds, 0);

  Matrix statistics(replications + 1, discrepancies.size());
  const Loop loop{replications + 1, "bootstrap", static_cast<double>(replications) * seconds};
  parallel_for(loop, execution, [&](Index i, const Execution& inner) {
    Rng rng(options.seed, i);
    if (i == 0) {
      statistics.row(0) = discrepancies(model, table, rng, inner);
      return;
    }
    const Counts sample = draw(rng, inner);
    const Fit refit = fit(model.kind(), sample, {.start = model}, inner);
    statistics.row(i) = discrepancies(refit.model, sample.table(), rng, inner);
  });
  return combine(statistics);
}

}  // namespace mixinfer
