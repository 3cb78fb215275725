// The information as the sum over the sample space of probability * score * score'. Outcomes lie
// along the vector lanes, so that even a model of five parameters fills them.
#include <algorithm>
#include <cmath>
#include <optional>

#include "counts/information/likely_outcomes.hpp"
#include "counts/information/routes.hpp"
#include "counts/model_kind.hpp"
#include "numeric/parallel.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr Index kBlock = 256;
/// Rows of a block leave room for a whole vector past their end.
constexpr Index kStride = kBlock + kMaxLanes;
constexpr Index kTile = 4;
/// Smaller clusters have too few unlikely outcomes to repay the search for them.
constexpr Index kTailedTrialsPerCategory = 24;
/// The time counts only the likely outcomes, unless it is brief anyway or rounding is past 1e-7,
/// where another route should have its chance.
constexpr double kWorthEstimating = 0.01;
constexpr std::int64_t kMostAccurateTrials = 5'000'000;
/// Past this many parameters, the limit on outcomes falls with their square.
constexpr double kFewParameters = 32;

/// Whether a category can occur. At least two count as used, so that outcomes form lines.
bool is_used(const Model& model, Index category) {
  return category < 2 || model.probs().col(category).maxCoeff() > 0;
}

Index used_categories(const Model& model) {
  Index used = 0;
  for (Index j = 0; j < model.categories(); ++j) used += is_used(model, j) ? 1 : 0;
  return used;
}

/// What an outcome's probability and score are made of. Scores take the largest entry of each block
/// as their baseline, so there is one for each other entry.
struct Terms {
  /// The score is own * x[row] - base * x[base_row], times the membership of `component`. For a
  /// weight, the rows are those of memberships, and `component` is -1.
  struct Score {
    Index parameter;
    Index component;
    Index row;
    Index base_row;
    double own;
    double base;
  };

  explicit Terms(const Model& model)
      : components(model.components()),
        categories(used_categories(model)),
        logs(Matrix::Ones(components + 1, padded(categories + 1))) {
    // Ratios to each category's largest probability keep the memberships accurate.
    Matrix tops = logs;
    for (Index j = 0, used = 0; j < model.categories(); ++j) {
      if (!is_used(model, j)) continue;
      logs.col(used).head(components) = model.probs().col(j).cwiseMax(kFloor);
      logs(components, used) = logs.col(used).head(components).maxCoeff();
      tops.col(used).head(components).setConstant(logs(components, used));
      ++used;
    }
    logs.col(categories).head(components) = model.weights().cwiseMax(kFloor);

    scores.reserve(model.layout().theta_size());
    for (Index l = 0; l < components; ++l) {
      add_scores(logs.row(l).head(categories), l, 0, [&, j = Index{-1}]() mutable {
        while (!is_used(model, ++j)) continue;
        return model.layout().probs(l).offset + j;
      });
    }
    add_scores(logs.col(categories).head(components), -1, categories,
               [i = model.layout().weights().offset]() mutable { return i++; });

    vectorized([values = logs.data(), over = tops.data(), size = logs.size()] {
      MIXINFER_SIMD
      for (Index i = 0; i < size; ++i) values[i] = log_ratio(values[i], over[i]);
    });
  }

  Index size() const { return std::ssize(scores); }

  Index components;
  Index categories;
  /// A row for each component and one for what they share; a column for each category and the
  /// weight.
  Matrix logs;
  std::vector<Score> scores;

 private:
  template <class Values, class Next>
  void add_scores(const Values& values, Index component, Index first_row, Next next_parameter) {
    Index largest = 0;
    values.maxCoeff(&largest);
    for (Index i = 0; i < values.size(); ++i) {
      const Index parameter = next_parameter();
      if (i == largest) continue;
      const double root = std::sqrt(values[i]);
      scores.push_back({parameter, component, first_row + i, first_row + largest, 2 / root,
                        2 * root / values[largest]});
    }
  }
};

/// Writes up to a block of outcomes as a row for each category, and in `log_mass` the logarithm of
/// each one's multinomial coefficient times its number of clusters. Returns their number.
MIXINFER_INLINE Index fill_outcomes(LikelyOutcomes& outcomes, Index categories, double* x,
                                    double* log_mass) {
  const double* table = log_factorials();
  const Index inner = categories - 2;
  const SizeClass* size = nullptr;
  double log_size = 0;
  const OutcomeCursor& cursor = outcomes.cursor();
  Index done = 0;
  while (done < kBlock && outcomes.run() > 0) {
    if (size != &cursor.size()) {
      size = &cursor.size();
      log_size = std::log(size->clusters) + log_factorial(table, size->trials);
    }
    const std::int64_t* counts = cursor.counts();
    const Index length = std::min<Index>({outcomes.run(), kBlock - done, kMaxLanes});
    double shared = log_size;
    for (Index j = 0; j < inner; ++j) {
      shared -= log_factorial(table, counts[j]);
      std::fill_n(x + j * kStride + done, kMaxLanes, static_cast<double>(counts[j]));
    }
    const std::int64_t first = counts[inner];
    const std::int64_t last = counts[inner + 1];
    double* rising = x + inner * kStride + done;
    double* falling = rising + kStride;
    double* mass = log_mass + done;
    MIXINFER_SIMD
    for (int i = 0; i < kMaxLanes; ++i) {
      rising[i] = static_cast<double>(first) + i;
      falling[i] = static_cast<double>(last) - i;
    }
    if (size->trials < kTabulated) {
      MIXINFER_SIMD
      for (Index i = 0; i < kMaxLanes; ++i) mass[i] = shared - table[first + i] - table[last - i];
    } else {
      MIXINFER_SIMD
      for (Index i = 0; i < kMaxLanes; ++i) {
        mass[i] =
            shared - simd::log_gamma(rising[i] + 1) - simd::log_gamma(std::abs(falling[i]) + 1);
      }
    }
    done += length;
    outcomes.advance(length);
  }
  for (Index j = 0; j < categories; ++j) std::fill_n(x + j * kStride + done, kMaxLanes, 0.0);
  std::fill_n(log_mass + done, kMaxLanes, -kInfinity);
  return done;
}

/// Adds to `out` the sum of the rows of `x`, each times its coefficient.
template <int Lanes>
MIXINFER_INLINE void add_rows(const double* x, Index rows, const double* coefficients, Index count,
                              double* out) {
  for (Index i = 0; i < count; i += Lanes) {
    Pack<Lanes> sum;
    Pack<Lanes> row;
    sum.load(out + i);
    for (Index j = 0; j < rows; ++j) {
      row.load(x + j * kStride + i);
      sum.lanes += coefficients[j] * row.lanes;
    }
    sum.store(out + i);
  }
}

/// After the rows of `x` come one for each component's membership and the one of `log_mass`. Fills
/// the memberships and the scores, both times the root of each outcome's mass.
template <int Lanes>
MIXINFER_INLINE void fill_scores(const Terms& terms, Index count, double* x, double* top,
                                 double* total, double* scores) {
  const Index categories = terms.categories;
  double* shares = x + categories * kStride;
  double* mass = shares + terms.components * kStride;
  std::fill_n(top, count, -kInfinity);
  std::fill_n(total, count, 0.0);
  for (Index l = 0; l < terms.components; ++l) {
    double* row = shares + l * kStride;
    std::fill_n(row, count, double{terms.logs(l, categories)});
    add_rows<Lanes>(x, categories, &terms.logs(l, 0), count, row);
    MIXINFER_SIMD
    for (Index i = 0; i < count; ++i) top[i] = row[i] > top[i] ? row[i] : top[i];
  }
  add_rows<Lanes>(x, categories, &terms.logs(terms.components, 0), count, mass);
  for (double* row = shares; row < mass; row += kStride) {
    MIXINFER_SIMD
    for (Index i = 0; i < count; ++i) total[i] += row[i] = simd::exp(row[i] - top[i]);
  }
  MIXINFER_SIMD
  for (Index i = 0; i < count; ++i) mass[i] = std::sqrt(simd::exp(mass[i] + top[i]) / total[i]);
  for (double* row = shares; row < mass; row += kStride) {
    MIXINFER_SIMD
    for (Index i = 0; i < count; ++i) row[i] *= mass[i];
  }

  std::fill_n(top, count, 1.0);
  for (const Terms::Score score : terms.scores) {
    const double* own = x + score.row * kStride;
    const double* base = x + score.base_row * kStride;
    const double* share = score.component < 0 ? top : shares + score.component * kStride;
    MIXINFER_SIMD
    for (Index i = 0; i < count; ++i) {
      scores[i] = share[i] * (score.own * own[i] - score.base * base[i]);
    }
    scores += kStride;
  }
}

/// Writes the scores along each row of `basis`, in whole tiles of rows.
template <int Lanes>
MIXINFER_INLINE void turn_scores(const Matrix& basis, const double* scores, Index count,
                                 double* out) {
  for (Index a = 0; a < basis.rows(); a += kTile) {
    const double* rows[kTile];
    for (Index r = 0; r < kTile; ++r) rows[r] = &basis(std::min(a + r, basis.rows() - 1), 0);
    for (Index i = 0; i < count; i += Lanes) {
      Pack<Lanes> sums[kTile];
      for (Index j = 0; j < basis.cols(); ++j) {
        Pack<Lanes> score;
        score.load(scores + j * kStride + i);
        MIXINFER_UNROLL
        for (Index r = 0; r < kTile; ++r) sums[r].lanes += rows[r][j] * score.lanes;
      }
      MIXINFER_UNROLL
      for (Index r = 0; r < kTile; ++r) sums[r].store(out + (a + r) * kStride + i);
    }
  }
}

/// Adds the inner products of `rows` to the lower triangle of `sum`. The rows must be followed by
/// others, of any finite contents, up to a whole number of tiles.
template <int Lanes>
MIXINFER_INLINE void add_inner_products(const double* rows, Index count, Index size, double* sum) {
  constexpr Index kWidth = Lanes == 8 ? kTile : kTile / 2;
  for (Index a = 0; a < size; a += kTile) {
    for (Index b = 0; b < std::min(a + kTile, size); b += kWidth) {
      Pack<Lanes> sums[kTile * kWidth];
      for (Index i = 0; i < count; i += Lanes) {
        MIXINFER_UNROLL
        for (Index r = 0; r < kTile * kWidth; ++r) {
          Pack<Lanes> left;
          Pack<Lanes> right;
          left.load(rows + (a + r / kWidth) * kStride + i);
          right.load(rows + (b + r % kWidth) * kStride + i);
          sums[r].lanes += left.lanes * right.lanes;
        }
      }
      MIXINFER_UNROLL
      for (Index r = 0; r < kTile * kWidth; ++r) {
        const Index i = a + r / kWidth;
        const Index j = b + r % kWidth;
        if (i < size && j <= i) sum[i * size + j] += sums[r].sum();
      }
    }
  }
}

/// The lower triangle of the sum over the outcomes; with a `basis`, of the scores along
/// its rows.
Matrix sum_outcomes(const Terms& terms, LikelyOutcomes outcomes, Index most, const Matrix& basis,
                    const Execution& execution) {
  const Index size = basis.size() > 0 ? basis.rows() : terms.size();
  const Index inputs = terms.categories + terms.components + 1;
  const Index outputs = inputs + 2 + (basis.size() > 0 ? terms.size() : 0);
  Matrix block(outputs + size + kTile - 1, kStride);
  block.bottomLeftCorner(kTile - 1, padded(std::min(kBlock, most))).setZero();
  const auto row = [&](Index i) { return block.data() + i * kStride; };
  Matrix sum = Matrix::Zero(size, size);
  for (Index blocks = 0; outcomes.run() > 0; ++blocks) {
    if (blocks > 0) execution.checkpoint();
    Index width = 0;
    vectorized([&](auto lanes) {
      width = padded(fill_outcomes(outcomes, terms.categories, row(0), row(inputs - 1)));
      fill_scores<decltype(lanes)::value>(terms, width, row(0), row(inputs), row(inputs + 1),
                                          row(inputs + 2));
    });
    vectorized([&](auto lanes) {
      if (basis.size() > 0)
        turn_scores<decltype(lanes)::value>(basis, row(inputs + 2), width, row(outputs));
      add_inner_products<decltype(lanes)::value>(row(outputs), width, size, sum.data());
    });
  }
  return sum;
}

double seconds_for(double outcomes, Index components, Index categories) {
  const auto size = static_cast<double>(components * categories);
  return 1e-9 * outcomes * (4 + size * (0.2 + size / 80));
}

std::optional<Tails> tails_of(const Terms& terms, const ClusterSizes& sizes) {
  if (sizes.back().trials < kTailedTrialsPerCategory * terms.categories) return std::nullopt;
  const auto own = terms.logs.topRows(terms.components);
  const Matrix logs = own.rowwise() + terms.logs.row(terms.components);
  return Tails(logs.leftCols(terms.categories).array().exp().matrix(),
               std::exp(own.col(terms.categories).minCoeff()), sizes);
}

Matrix sum_all_outcomes(const Terms& terms, const ClusterSizes& sizes, const Matrix& basis,
                        const Execution& execution) {
  const double outcomes = outcome_count(sizes, terms.categories);
  const double seconds = seconds_for(outcomes, terms.components, terms.categories);
  const Index tasks = task_count(seconds, terms.size() * terms.size());
  const auto total = static_cast<Index>(outcomes);
  const std::optional<Tails> tails = tails_of(terms, sizes);
  const auto sum = [&](Index first, Index last, const Execution& inner) {
    return sum_outcomes(terms, {sizes, terms.categories, tails ? &*tails : nullptr, first, last},
                        last - first, basis, inner);
  };
  if (tasks == 1) return sum(0, total, execution);
  std::vector<Matrix> parts(tasks);
  parallel_for({tasks, "enumerating outcomes", seconds}, execution,
               [&](Index task, const Execution& inner) {
                 parts[task] = sum(total * task / tasks, total * (task + 1) / tasks, inner);
               });
  for (Index task = 1; task < tasks; ++task) parts[0] += parts[task];
  return std::move(parts[0]);
}

/// Each probability is the exponential of a difference of terms as large as log(m!), or as
/// the logarithm of a rare category's probability.
double rounding_error(const Terms& terms, const ClusterSizes& sizes) {
  std::int64_t trials = 0;
  for (const SizeClass& size : sizes) trials = std::max(trials, size.trials);
  const double blocks = outcome_count(sizes, terms.categories) / kBlock;
  return kEpsilon * (16 + std::sqrt(blocks) + 2 * terms.logs.cwiseAbs().maxCoeff() +
                     4 * log_factorial(log_factorials(), trials + 1));
}

double outcome_limit(const Model& model) {
  const double excess = static_cast<double>(model.layout().theta_size()) / kFewParameters;
  return kMaxOutcomes / std::max(1.0, excess * excess);
}

}  // namespace

double enumeration_seconds(const Model& model, const ClusterSizes& sizes) {
  const Index categories = used_categories(model);
  const double outcomes = outcome_count(sizes, categories);
  if (outcomes > outcome_limit(model) || model.layout().theta_size() > kMaxDenseParameters) {
    return kInfinity;
  }
  const double whole = seconds_for(outcomes, model.components(), categories);
  if (whole < kWorthEstimating || sizes.back().trials > kMostAccurateTrials) return whole;
  const std::optional<Tails> tails = tails_of(Terms(model), sizes);
  if (!tails) return whole;
  double work = 0;
  for (const SizeClass& size : sizes) work += tails->work(size.trials);
  return whole * work / outcomes;
}

Information enumerated_information(const Model& model, const ClusterSizes& sizes,
                                   const Execution& execution) {
  if (enumeration_seconds(model, sizes) == kInfinity) {
    throw LimitExceeded(text("enumerating ", rounded(outcome_count(sizes, used_categories(model))),
                             " outcomes is past the limit of ", rounded(outcome_limit(model)),
                             " for this model; method 'spectral' needs no enumeration, and 'auto' "
                             "chooses a route that works"));
  }
  const Terms terms(model);
  const Matrix sum = sum_all_outcomes(terms, sizes, {}, execution);

  // The matrix is its own scale, since each row is accurate beside its own diagonal entry.
  const Index size = model.layout().size();
  Curvature curvature{Vector::Zero(size), Matrix::Zero(size, size), {}, true};
  for (Index i = 0; i < terms.size(); ++i) {
    const Index a = terms.scores[i].parameter;
    curvature.diagonal[a] = sum(i, i);
    for (Index j = 0; j < i; ++j) {
      const Index b = terms.scores[j].parameter;
      curvature.dense(a, b) = curvature.dense(b, a) = sum(i, j);
    }
  }
  // But the score of a weight can be rounding alone.
  const double least = 1e-10 * SampleSize(sizes).clusters;
  for (Index i = model.layout().weights().offset; i < size; ++i) {
    const double own = curvature.diagonal[i];
    curvature.diagonal[i] = std::max(own, least * model.parameters()[i]);
    curvature.dense(i, i) = own - curvature.diagonal[i];
  }
  for (Index j = 2; terms.categories < model.categories() && j < model.categories(); ++j) {
    if (is_used(model, j)) continue;
    for (Index l = 0; l < terms.components; ++l) {
      curvature.diagonal[model.layout().probs(l).offset + j] = model.weights()[l];
    }
  }
  curvature.along = [sizes](const Model& at, const Matrix& directions, const Execution& inner) {
    const Terms parts(at);
    Matrix basis(directions.rows(), parts.size());
    for (Index i = 0; i < parts.size(); ++i)
      basis.col(i) = directions.col(parts.scores[i].parameter);
    Matrix products = sum_all_outcomes(parts, sizes, basis, inner);
    mirror_lower(products);
    return products;
  };
  return {model, std::move(curvature), InformationMethod::enumerate, rounding_error(terms, sizes)};
}

}  // namespace mixinfer
