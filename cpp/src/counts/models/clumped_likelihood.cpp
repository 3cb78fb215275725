#include <algorithm>

#include "counts/information/outer_sum.hpp"
#include "counts/models/clumped_leaders.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr double kSecondsPerCell = 12e-9;
constexpr Index kCellsPerChunk = 16'384;
constexpr Index kMaxChunks = 64;

/// Sums over the rows, weighted by frequency.
struct Totals {
  void add(const Totals& other) {
    picks += other.picks;
    unseen += other.unseen;
    loglik += other.loglik;
    slope += other.slope;
  }

  /// For each category: its expected picks, less its probability times `unseen`.
  Vector picks;
  double unseen = 0;
  double loglik = 0;
  double slope = 0;
};

class ClumpedLikelihood final : public Likelihood {
 public:
  explicit ClumpedLikelihood(const Table& table) : Likelihood(table) {
    for (const SizeClass& size : table.sizes) {
      const auto m = static_cast<double>(size.trials);
      trials_ += size.clusters * m;
      pairs_ += size.clusters * m * (m - 1);
    }
  }

  Matrix log_joint(const Layout& layout, const Vector& parameters,
                   const Execution& execution) const override {
    const Clumping model(layout, parameters);
    Matrix result = Matrix::Zero(table().rows(), 1);
    parallel_for(chunks(), execution, [&](Index chunk, const Execution& inner) {
      for_rows_of(chunk, chunks().tasks, model, inner,
                  [&](Index i, const Leaders& row) { result(i, 0) = row.log_probability(); });
    });
    return result;
  }

  void evaluate(const Layout& layout, const Vector& parameters, Evaluation& out,
                const Execution& execution) const override {
    const Clumping model(layout, parameters);
    const Totals sums = totals(model, execution);
    out.loglik = sums.loglik + table().log_coefficient_sum;
    out.magnitude = table().log_coefficient_sum - sums.loglik + trials_;
    for (Vector* vector : {&out.gradient, &out.metric, &out.em}) vector->resize(layout.size());

    const auto p = layout.probs(0).of(parameters);
    const double clusters = table().clusters;

    // Each category's information on rho is the lesser of its limits for small and large clusters.
    double in_rho = 0;
    for (const ClumpedCategory& at : model.categories) {
      in_rho += (1 - at.p) * std::min(2 * pairs_ / model.dispersion.precision(),
                                      trials_ * at.p * at.over_led / model.q);
    }
    // Where nothing bears on rho, its slope is rounding error.
    const double slope = in_rho > 0 ? sums.slope : 0;
    out.gradient << sums.picks.cwiseQuotient(p), slope / (2 * model.rho), 0, clusters;
    out.metric.setConstant(4 * (model.q * trials_ + model.rho * clusters));
    rho_block(layout, 0).of(out.metric).setConstant(model.dispersion.rest * in_rho + kFloor);

    // EM's own step in rho crawls near 0, so this is one of scoring, in the log odds.
    double step = scoring_step(slope, in_rho * model.rho * model.q);
    // But EM's leaves rho = 1 at once.
    if (slope < 0) step = std::min(step, -std::log1p(-model.rho * slope / trials_));
    const double odds = model.rho * std::exp(step);
    const double rho = odds / (odds + model.q);
    const double q = model.q / (odds + model.q);
    out.em << (sums.picks + sums.unseen * p).cwiseMax(0), rho * rho, q * (1 + rho), 1;
  }

  ComponentScore component_score(const Layout& layout, const Vector& parameters) const override {
    return [&, model = Clumping(layout, parameters)](Index i, Index, SparseVector& gradient) {
      gradient.clear();
      if (const auto cells = table().row(i); !cells.empty()) {
        Leaders row(model);
        row.find(cells, table().total[i]);
        for (std::size_t c = 0; c < cells.size(); ++c) {
          gradient.push_back({cells[c].column, row.picks(c) / row.category(c).p - row.per_unseen});
        }
        gradient.push_back({rho_block(layout, 0).offset, row.slope() / (2 * model.rho)});
      }
      gradient.push_back({layout.weights().offset, 1});
    };
  }

  // The information had the leaders been seen, less the covariance of their scores.
  void add_complete_information(const Layout& layout, const Vector& parameters,
                                const Evaluation& at, Curvature& out,
                                const Execution& execution) const override {
    const Clumping model(layout, parameters);
    const Index k = layout.categories();
    Vector complete = Vector::Zero(k);
    Vector missing = Vector::Zero(k);
    Vector cross = Vector::Zero(k);
    double own = 0;
    SparseVector mean_score;
    OuterSum means(out.is_dense() ? k : 0);
    for_rows_of(0, 1, model, execution, [&](Index i, const Leaders& row) {
      const double weight = table().frequency[i];
      if (weight == 0) return;
      const double m = table().total[i];
      const double slope = row.slope();
      const double unseen_gap = -m / model.q - slope;
      const bool in_doubt = row.doubt * m * m > kEpsilon;
      own += weight * row.unseen_share * (m / (model.q * model.q) - unseen_gap * unseen_gap);
      mean_score.clear();
      for (std::size_t c = 0; c < row.shares.size(); ++c) {
        const Cell cell = table().row(i)[c];
        const ClumpedCategory& category = row.category(c);
        const double x = cell.count;
        const double share = row.shares[c];
        const double kept = 1 - row.followed(c);
        const double score = 1 - x * row.followed(c);
        const double gap = row.slope_if_led(c) - slope;
        const double rise = (1 - category.p) * category.over_led;
        complete[cell.column] += weight * (x * (1 - share) + share * (1 + x * kept * kept));
        cross[cell.column] +=
            weight *
            (share * (x * category.over_led * category.over_led - score * gap / category.p) +
             row.per_unseen * unseen_gap);
        own += weight * share * ((m - x) / (model.q * model.q) + x * rise * rise - gap * gap);
        if (!in_doubt) continue;
        missing[cell.column] += weight * share * score * score;
        const double mean = share * score - category.p * row.per_unseen;
        mean_score.push_back({cell.column, 2 * mean / std::sqrt(category.p)});
      }
      if (!in_doubt) return;
      if (out.is_dense()) {
        means.add(weight, mean_score);
      } else {
        out.add_outer(weight, mean_score);
      }
    });
    if (out.is_dense()) out.dense.topLeftCorner(k, k) += means.finish();

    const auto p = layout.probs(0).of(parameters);
    out.diagonal = at.metric;
    for (Index j = 0; j < k; ++j) {
      // The diagonal must stay positive, so it takes no more than most of what is missing.
      const double taken = std::min(missing[j], 0.99 * complete[j]);
      out.diagonal[j] = 4 * (complete[j] - taken) / p[j];
      if (taken < missing[j]) out.add_outer(taken - missing[j], {{{j, 2 / std::sqrt(p[j])}}});
    }
    const Index rho = rho_block(layout, 0).offset;
    const double rest = model.dispersion.rest;
    add_rho_information(layout, parameters, 0,
                        {.cross = 2 * std::sqrt(rest) * cross.cwiseProduct(p.cwiseSqrt()),
                         .own = rest * (own + 2 * at.gradient[rho]),
                         .scale = at.metric[rho]},
                        out);
  }

  double evaluation_seconds(const Layout& /*layout*/) const override { return chunks().seconds; }

  double information_seconds(const Layout& layout) const override {
    const auto cells = static_cast<double>(table().cells.size());
    const auto k = static_cast<double>(layout.categories());
    const auto rows = static_cast<double>(table().rows());
    return 2 * chunks().seconds + rows * OuterSum::seconds(cells / rows, k) + 2e-9 * k * k;
  }

  Vector first_guess(const Layout& layout, const Execution& execution) const override {
    return clumped_first_guess(*this, layout, execution);
  }

 private:
  /// Each chunk has sums of its own, which must stay small beside its share of the cells.
  Loop chunks() const {
    const Index work = std::ssize(table().cells) + 3 * table().rows();
    return {.tasks = std::clamp(work / (kCellsPerChunk + table().columns), Index{1}, kMaxChunks),
            .seconds = kSecondsPerCell * static_cast<double>(work + table().columns)};
  }

  /// Calls `visit(i, leaders)` for each row of a chunk that is not empty.
  template <class Visit>
  void for_rows_of(Index chunk, Index chunks, const Clumping& model, const Execution& execution,
                   const Visit& visit) const {
    Leaders row(model);
    const Index rows = table().rows();
    for (Index i = chunk * rows / chunks; i < (chunk + 1) * rows / chunks; ++i) {
      if (i % 256 == 255) execution.checkpoint();
      if (table().total[i] == 0) continue;
      row.find(table().row(i), table().total[i]);
      visit(i, row);
    }
  }

  Totals totals(const Clumping& model, const Execution& execution) const {
    const Loop loop = chunks();
    std::vector<Totals> parts(loop.tasks);
    parallel_for(loop, execution, [&](Index chunk, const Execution& inner) {
      Totals sums{.picks = Vector::Zero(table().columns)};
      for_rows_of(chunk, loop.tasks, model, inner, [&](Index i, const Leaders& row) {
        const double weight = table().frequency[i];
        const auto cells = table().row(i);
        for (std::size_t c = 0; c < cells.size(); ++c) {
          sums.picks[cells[c].column] +=
              weight * (row.picks(c) - row.category(c).p * row.per_unseen);
        }
        sums.unseen += weight * row.per_unseen;
        sums.loglik += weight * row.log_probability();
        sums.slope += weight * row.slope();
      });
      parts[chunk] = std::move(sums);
    });
    for (const Totals& part : std::span(parts).subspan(1)) parts[0].add(part);
    return std::move(parts[0]);
  }

  /// The sums of m and of m (m - 1).
  double trials_ = 0;
  double pairs_ = 0;
};

}  // namespace

std::unique_ptr<Likelihood> clumped_likelihood(const Table& table) {
  return std::make_unique<ClumpedLikelihood>(table);
}

}  // namespace mixinfer
