#include "means/simplex_program.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "numeric/platform.hpp"

namespace mixinfer {
namespace {

/// Neighbouring columns of a likelihood are nearly equal, so H is nearly singular.
constexpr double kRidge = 1e-13;
/// Variables further apart than this hardly affect which of them reaches zero first.
constexpr Index kNeighbourhood = 10;
/// After this many rounds, a first attempt fixes every variable that would turn negative.
constexpr Index kPatience = 10;

/// Vector instructions repay their dispatch only on rows longer than this.
constexpr Index kShortRow = 16;

MIXINFER_INLINE double dot(const double* a, const double* b, Index first, Index last) {
  double sum = 0;
  if (last - first <= kShortRow) {
    for (Index k = first; k < last; ++k) sum += a[k] * b[k];
    return sum;
  }
  MIXINFER_SIMD_SUM(sum)
  for (Index k = first; k < last; ++k) sum += a[k] * b[k];
  return sum;
}

}  // namespace

void SimplexProgram::clear() {
  variables_.clear();
  starts_.clear();
  hessian_.clear();
}

double* SimplexProgram::add(const Variable& variable) {
  const auto start = static_cast<Index>(hessian_.size());
  starts_.push_back(start - variable.first);
  variables_.push_back(variable);
  hessian_.resize(start + size() - variable.first);
  return &hessian_[start];
}

const std::vector<double>& SimplexProgram::solve(double stiffness, const Execution& execution) {
  factor_.resize(hessian_.size());
  const bool banded = std::ranges::all_of(variables_, [](auto& v) { return v.distant == 0; });
  distant_.resize(banded ? 0 : variables_.back().first);
  distant_squares_.assign(distant_.size() + 1, 0);
  sides_.resize(size());
  step_.resize(size());
  face_gradient_.resize(size());
  ratios_.resize(size());
  // Fixing fewer variables at a time is slower, and one at a time is sure to ascend.
  for (Index neighbourhood = kNeighbourhood;; neighbourhood *= 4) {
    descend(stiffness, neighbourhood, execution);
    double slope = 0;
    for (Index i = 0; i < size(); ++i) slope += variables_[i].gradient * step_[i];
    if (slope > 0 || neighbourhood >= size()) return step_;
  }
}

void SimplexProgram::descend(double stiffness, Index neighbourhood, const Execution& execution) {
  fixed_.assign(size(), 0);
  feasible_.assign(size(), 0);
  for (Index changed = 0, round = 1; changed < size(); ++round) {
    factor_from(changed, execution);
    solve_face(stiffness);
    // A long run of rising ratios would otherwise cost a round for each of its variables.
    const bool hurried =
        round > kPatience && neighbourhood == kNeighbourhood && neighbourhood < size();
    changed = fix_blockers(hurried ? 0 : neighbourhood);
  }
}

// Cholesky's method by rows. The diagonal holds reciprocals, and 0 for a fixed variable.
void SimplexProgram::factor_from(Index start, const Execution& execution) {
  for (Index i = start; i < size();) {
    if (i - variables_[i].first <= kShortRow) {
      factor_row(i++);
      continue;
    }
    execution.checkpoint();
    i = vectorized([&](auto lanes) { return factor_panel<lanes>(i); });
  }
}

void SimplexProgram::factor_row(Index i) {
  const Index first = variables_[i].first;
  const double* source = hessian_.data() + starts_[i];
  double* row = factor_.data() + starts_[i];
  if (fixed_[i] != 0) return clear_row(i);
  double pivot = source[i] - shared_below(i, first);
  for (Index j = first; j < i; ++j) {
    const double* above = factor_.data() + starts_[j];
    const double known = fixed_[j] != 0 ? 0 : shared_below(j, first) + dot(row, above, first, j);
    row[j] = (source[j] - known) * above[j];
    pivot -= row[j] * row[j];
  }
  finish_row(i, pivot);
}

// The next free rows from `start` on, one in each lane. Returns the row after them.
template <int Lanes>
MIXINFER_INLINE Index SimplexProgram::factor_panel(Index start) {
  constexpr Index kPacks = 4;
  constexpr Index kWidth = kPacks * Lanes;
  const Index first = variables_[start].first;
  Index end = start;
  for (Index held = 0; end < size() && held < kWidth; ++end) held += fixed_[end] == 0 ? 1 : 0;
  panel_.setZero(end - first, kWidth);
  for (Index i = start, lane = 0; i < end; ++i) {
    if (fixed_[i] != 0) continue;
    const double* source = hessian_.data() + starts_[i];
    const Index own = variables_[i].first;
    for (Index j = first; j < own; ++j) panel_(j - first, lane) = variables_[j].distant;
    for (Index j = own; j <= i; ++j) panel_(j - first, lane) = source[j];
    ++lane;
  }
  for (Index j = first, lane = 0; j < end; ++j) {
    double* column = &panel_(j - first, 0);
    if (fixed_[j] != 0) {
      std::fill_n(column, kWidth, 0);
      if (j >= start) clear_row(j);
      continue;
    }
    double* row = factor_.data() + starts_[j];
    const Index own = std::max(first, variables_[j].first);
    for (Index k = own; j >= start && k < j; ++k) row[k] = panel_(k - first, lane);
    std::array<Pack<Lanes>, kPacks> sums;
    const auto add = [&](const double* factors, Index from, Index to) {
      for (Index k = from; k < to; ++k) {
        MIXINFER_UNROLL
        for (Index p = 0; p < kPacks; ++p) {
          Pack<Lanes> earlier;
          earlier.load(panel_.data() + (k - first) * kWidth + p * Lanes);
          sums[p].lanes += factors[k] * earlier.lanes;
        }
      }
    };
    if (!distant_.empty()) add(distant_.data(), first, own);
    add(row, own, j);
    const double shared = shared_below(j, first);
    MIXINFER_UNROLL
    for (Index p = 0; p < kPacks; ++p) {
      Pack<Lanes> rest;
      rest.load(column + p * Lanes);
      rest.lanes -= sums[p].lanes + shared;
      rest.store(column + p * Lanes);
    }
    if (j >= start) finish_row(j, column[lane++]);
    const double scale = row[j];
    MIXINFER_SIMD
    for (Index k = 0; k < kWidth; ++k) column[k] *= scale;
  }
  return end;
}

// The product of the factor's row `j` with its constants, over the columns before `end`.
MIXINFER_INLINE double SimplexProgram::shared_below(Index j, Index end) const {
  if (distant_.empty()) return 0;
  const Index from = std::min(end, variables_[j].first);
  return distant_squares_[from] + dot(distant_.data(), factor_.data() + starts_[j], from, end);
}

void SimplexProgram::clear_row(Index i) {
  std::fill_n(&factor_[starts_[i] + variables_[i].first], i + 1 - variables_[i].first, 0);
  factor_distant(i);
}

void SimplexProgram::finish_row(Index i, double pivot) {
  factor_[starts_[i] + i] = 1 / std::sqrt(std::abs(pivot) + kRidge * hessian_[starts_[i] + i]);
  factor_distant(i);
}

void SimplexProgram::factor_distant(Index i) {
  if (i >= std::ssize(distant_)) return;
  const Index first = variables_[i].first;
  const double* row = factor_.data() + starts_[i];
  const double known = distant_squares_[first] + dot(distant_.data(), row, first, i);
  distant_[i] = (variables_[i].distant - known) * row[i];
  distant_squares_[i + 1] = distant_squares_[i] + distant_[i] * distant_[i];
}

// Applies the inverse of H to each side in place, and returns their sums.
SimplexProgram::Sides SimplexProgram::substitute() {
  const auto distant = std::ssize(distant_);
  Sides before = Sides::Zero();
  for (Index i = 0, passed = 0; i < size(); ++i) {
    const double* row = factor_.data() + starts_[i];
    for (; passed < std::min(distant, variables_[i].first); ++passed) {
      before += distant_[passed] * sides_[passed];
    }
    Sides value = sides_[i] - before;
    for (Index j = variables_[i].first; j < i; ++j) value -= row[j] * sides_[j];
    sides_[i] = value * row[i];
  }
  Sides totals = Sides::Zero();
  Sides after = Sides::Zero();
  for (Index i = size() - 1, below = i; i >= 0; --i) {
    const double* row = factor_.data() + starts_[i];
    if (i < distant) {
      for (; variables_[below].first > i; --below) after += sides_[below];
      sides_[i] -= distant_[i] * after;
    }
    const Sides value = sides_[i] *= row[i];
    for (Index j = variables_[i].first; j < i; ++j) sides_[j] -= row[j] * value;
    totals += value;
  }
  return totals;
}

// The gradient once the fixed variables have gone to zero.
void SimplexProgram::update_face_gradient() {
  for (Index i = 0; i < size(); ++i) face_gradient_[i] = variables_[i].gradient;
  for (Index i = 0; i < size(); ++i) {
    if (fixed_[i] == 0 || variables_[i].weight == 0) continue;
    const double weight = variables_[i].weight;
    for (Index j = variables_[i].first; j < i; ++j) {
      face_gradient_[j] += hessian_[starts_[i] + j] * weight;
    }
    for (Index j = i + 1; j < size() && variables_[j].first <= i; ++j) {
      face_gradient_[j] += hessian_[starts_[j] + i] * weight;
    }
  }
  if (distant_.empty()) return;
  const auto freed = [&](Index i) { return fixed_[i] != 0 ? variables_[i].weight : 0; };
  double before = 0;
  for (Index i = 0, passed = 0; i < size(); ++i) {
    for (; passed < variables_[i].first; ++passed) {
      before += variables_[passed].distant * freed(passed);
    }
    face_gradient_[i] += before;
  }
  double after = 0;
  for (Index i = size() - 1, below = i; i >= 0; --i) {
    for (; variables_[below].first > i; --below) after += freed(below);
    face_gradient_[i] += variables_[i].distant * after;
  }
}

// The maximum with the fixed variables at zero and the rest unbounded. The constraint on the sum
// and the pull each bring a multiplier. Where H is singular the solutions are huge and cancel, so
// the solve is repeated with the multipliers found so far taken out of its right sides.
void SimplexProgram::solve_face(double stiffness) {
  enum Side { kGradient, kOnes, kOffset };
  update_face_gradient();
  double freed = 0;
  for (Index i = 0; i < size(); ++i) freed += fixed_[i] != 0 ? variables_[i].weight : 0;
  double level = 0;
  double force = 0;
  double centre = 0;
  for (int pass = 0; pass < 4; ++pass) {
    for (Index i = 0; i < size(); ++i) {
      const double offset = variables_[i].offset;
      sides_[i] = Sides(face_gradient_[i] - level - force * offset, 1, offset - centre, 0);
    }
    const Sides totals = substitute();
    const Sides excess = Sides(totals[kGradient] - freed, 0, totals[kOffset], 0) / totals[kOnes];
    double raw_length = 0;
    double raw_compliance = 0;
    double shift = 0;
    double compliance = 0;
    for (Index i = 0; i < size(); ++i) {
      raw_length += std::abs(sides_[i][kGradient]);
      raw_compliance += std::abs(variables_[i].offset * sides_[i][kOffset]);
      sides_[i] -= sides_[i][kOnes] * excess;
      step_[i] = fixed_[i] != 0 ? -variables_[i].weight : sides_[i][kGradient];
      shift += variables_[i].offset * step_[i];
      compliance += variables_[i].offset * sides_[i][kOffset];
    }
    const double more = (stiffness * shift - force) / (1 + stiffness * std::abs(compliance));
    double length = 0;
    for (Index i = 0; i < size(); ++i) length += std::abs(step_[i] -= more * sides_[i][kOffset]);
    const bool firm = stiffness * raw_compliance < 1e6 * (1 + stiffness * compliance);
    if (firm && raw_length < 1e4 * length) return;
    centre += excess[kOffset];
    level += excess[kGradient] - more * centre;
    force += more;
  }
}

// Moves towards the step until a weight vanishes, and fixes at zero each variable that would
// vanish first among its neighbours. Returns the first one fixed, or size() if the step is
// feasible.
Index SimplexProgram::fix_blockers(Index neighbourhood) {
  double least = kInfinity;
  for (Index i = 0; i < size(); ++i) {
    const double room = std::max(0.0, variables_[i].weight + feasible_[i]);
    const double end = variables_[i].weight + step_[i];
    ratios_[i] = fixed_[i] == 0 && end < 0 ? room / (room - end) : kInfinity;
    least = std::min(least, ratios_[i]);
  }
  if (least == kInfinity) return size();
  Index changed = size();
  for (Index i = 0; i < size(); ++i) {
    feasible_[i] += least * (step_[i] - feasible_[i]);
    if (ratios_[i] == kInfinity) continue;
    const auto sooner = [&](Index j) { return j >= 0 && j < size() && ratios_[j] < ratios_[i]; };
    Index reach = 1;
    while (reach <= neighbourhood && !sooner(i - reach) && !sooner(i + reach)) ++reach;
    if (reach <= neighbourhood) continue;
    fixed_[i] = 1;
    changed = std::min(changed, i);
  }
  return changed;
}

}  // namespace mixinfer
