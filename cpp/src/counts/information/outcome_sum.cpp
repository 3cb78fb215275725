#include "counts/information/outcome_sum.hpp"

#include <algorithm>
#include <cmath>

#include "counts/information/routes.hpp"
#include "counts/model_kind.hpp"

namespace mixinfer {
namespace {

/// Rows of a block leave room for a whole vector past their end.
constexpr Index kStride = kOutcomeBlock + kMaxLanes;
constexpr Index kTile = 4;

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
  while (done < kOutcomeBlock && outcomes.run() > 0) {
    if (size != &cursor.size()) {
      size = &cursor.size();
      log_size = std::log(size->clusters) + log_factorial(table, size->trials);
    }
    const std::int64_t* counts = cursor.counts();
    const Index length = std::min<Index>({outcomes.run(), kOutcomeBlock - done, kMaxLanes});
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
MIXINFER_INLINE void fill_scores(const OutcomeTerms& terms, Index count, double* x, double* top,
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
  for (const OutcomeTerms::Score score : terms.scores) {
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

}  // namespace

bool is_used(const Model& model, Index category) {
  return category < 2 || model.probs().col(category).maxCoeff() > 0;
}

Index used_categories(const Model& model) {
  Index used = 0;
  for (Index j = 0; j < model.categories(); ++j) used += is_used(model, j) ? 1 : 0;
  return used;
}

template <class Values, class Next>
void OutcomeTerms::add_scores(const Values& values, Index component, Index first_row,
                              Next next_parameter) {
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

OutcomeTerms::OutcomeTerms(const Model& model)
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

Matrix sum_outcomes(const OutcomeTerms& terms, LikelyOutcomes outcomes, Index most,
                    const Matrix& basis, const Execution& execution) {
  const Index size = basis.size() > 0 ? basis.rows() : terms.size();
  const Index inputs = terms.categories + terms.components + 1;
  const Index outputs = inputs + 2 + (basis.size() > 0 ? terms.size() : 0);
  Matrix block(outputs + size + kTile - 1, kStride);
  block.bottomLeftCorner(kTile - 1, padded(std::min(kOutcomeBlock, most))).setZero();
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

}  // namespace mixinfer
