#include <algorithm>

#include "counts/models/clumped.hpp"
#include "numeric/elementary.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr double kSecondsPerCell = 12e-9;
constexpr Index kCellsPerChunk = 1 << 14;
constexpr Index kMaxChunks = 64;
/// Stands in for the infinite b at rho = 1.
constexpr double kLargestGain = 1e300;

/// What a category's cells need, at given parameters.
struct Category {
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
  std::vector<Category> categories;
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
      const Category& at = category(c);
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

  const Category& category(std::size_t c) const { return model_.categories[row_[c].column]; }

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
      const Category& at = category(c);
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
    out.magnitude = table().log_coefficient_sum - sums.loglik;
    for (Vector* vector : {&out.gradient, &out.metric, &out.em}) vector->resize(layout.size());

    const auto p = layout.probs(0).of(parameters);
    const double clusters = table().clusters;
    out.gradient << sums.picks.cwiseQuotient(p), sums.slope / (2 * model.rho), 0, clusters;

    // Each category's information on rho is blended from its limits for small and large clusters.
    double in_rho = 0;
    for (const Category& at : model.categories) {
      in_rho += (1 - at.p) * soft_min(2 * model.dispersion.squared * pairs_,
                                      trials_ * at.p * at.over_led / model.q);
    }
    out.metric.setConstant(4 * (model.q * trials_ + model.rho * clusters));
    rho_block(layout, 0).of(out.metric).setConstant(model.dispersion.rest * in_rho + kFloor);

    // EM's own step in rho crawls near 0, so this is one of scoring, in the log odds.
    const double step = scoring_step(sums.slope, in_rho * model.rho * model.q);
    const double rho = model.rho * std::exp(step);
    out.em << (sums.picks + sums.unseen * p).cwiseMax(0), rho * rho, model.q * (model.q + 2 * rho),
        1;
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
        const Category& category = row.category(c);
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
      if (in_doubt) out.add_outer(weight, mean_score);
    });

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
    return 2 * chunks().seconds +
           1e-9 * (cells * cells / static_cast<double>(table().rows()) + 2 * k * k);
  }

  Vector first_guess(const Layout& layout, const Execution& execution) const override {
    return scan_rho(*this, layout, 3, execution);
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
