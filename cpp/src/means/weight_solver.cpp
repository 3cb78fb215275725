#include "means/weight_solver.hpp"

#include <cmath>

#include "means/plateau_sum.hpp"
#include "numeric/elementary.hpp"
#include "numeric/padded_dot.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr int kMostIterations = 500;
/// The noise in a slack, relative to the terms that cancel in it.
constexpr double kRounding = 4e-12;
/// Newton's method restores a starved row only by doubling, so no step may cut a density by more.
constexpr double kLargestFall = 0.9;
/// Keeps a new column's step to about twice the weight of the atom that it competes with.
constexpr double kDamping = 0.5;

}  // namespace

WeightSolver::WeightSolver(const LikelihoodMatrix& matrix, double origin)
    : matrix_(matrix),
      origin_(origin),
      observations_(matrix.counts().sum()),
      density_(matrix.counts().size()),
      residual_(density_.size()),
      scratch_(density_.size()),
      curvature_(matrix) {
  cover_rows();
  // Two steps of EM bring each weight to the right order of magnitude.
  for (int step = 0; step < 2; ++step) {
    combine(atoms_, density_);
    residual_ = matrix.counts().cwiseQuotient(density_);
    std::vector<double> scores(atoms_.size());
    for (const Tier& tier : matrix.tiers()) {
      PlateauSum before(matrix.plateau(), residual_, tier.rows.first);
      for (std::size_t k = 0; k < atoms_.size(); ++k) {
        const Column& column = tier.columns[atoms_[k].column];
        const Eigen::Map<const Vector> values(column.values, column.band.size());
        scores[k] += before(column.band.first) +
                     values.dot(residual_.segment(column.band.first, values.size()));
      }
    }
    for (std::size_t k = 0; k < atoms_.size(); ++k) atoms_[k].weight *= scores[k] / observations_;
  }
  update_density();
}

// Chooses few columns such that every row has one that suits it fairly well.
void WeightSolver::cover_rows() {
  constexpr double kFair = 0.3;
  for (const Tier& tier : matrix_.tiers()) {
    combine(atoms_, density_);
    for (Index row = tier.rows.first; row < tier.rows.last; ++row) {
      if (density_[row] >= kFair) continue;
      const Index best = matrix_.best_column(row);
      const Column& column = tier.columns[best];
      atoms_.push_back({best, 1});
      density_.segment(column.band.first, column.band.size()) +=
          Eigen::Map<const Vector>(column.values, column.band.size());
      if (const Index passed = column.band.first - row; passed > 0 && has_plateau()) {
        density_.segment(row, passed) += matrix_.plateau().segment(row, passed);
      }
    }
    std::sort(atoms_.begin(), atoms_.end(), [](Atom a, Atom b) { return a.column < b.column; });
    const auto same = [](Atom a, Atom b) { return a.column == b.column; };
    atoms_.erase(std::unique(atoms_.begin(), atoms_.end(), same), atoms_.end());
  }
}

MixingDistribution WeightSolver::mixing() const {
  const auto size = static_cast<Index>(atoms_.size());
  MixingDistribution result{Vector(size), Vector(size)};
  for (Index k = 0; k < size; ++k) {
    result.means[k] = matrix_.mean(atoms_[k].column);
    result.weights[k] = atoms_[k].weight;
  }
  return result;
}

void WeightSolver::restart_from(const MixingDistribution& mixing) {
  atoms_.clear();
  for (Index k = 0; k < mixing.means.size(); ++k) {
    atoms_.push_back({matrix_.find(mixing.means[k]), mixing.weights[k]});
  }
  update_density();
}

double WeightSolver::loglik() const {
  return matrix_.loglik_offset() + vectorized([&] {
           const double* counts = matrix_.counts().data();
           const double* density = density_.data();
           double total = 0;
           MIXINFER_SIMD_SUM(total)
           for (Index i = 0; i < density_.size(); ++i) total += counts[i] * simd::log(density[i]);
           return total;
         });
}

void WeightSolver::solve(const Pull& pull, double tolerance, const Execution& execution) {
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    update_slacks(pull);
    if (!choose_working_set(tolerance, kRounding)) return;
    execution.checkpoint({"fitting the mixing", 1.0 * iterations_});
    ++iterations_;
    build_program(pull.stiffness);
    if (!take_step(program_.solve(pull.stiffness, execution), pull.stiffness)) break;
    update_density();
  }
  update_slacks(pull);
  require<NotConverged>(!choose_working_set(std::max(tolerance, 1e-4), 100 * kRounding),
                        "the mixing weights did not converge: their log-likelihood may be ", gap(),
                        " below its maximum");
}

void WeightSolver::combine(const std::vector<Atom>& atoms, Vector& out) const {
  out.setZero();
  for (const Tier& tier : matrix_.tiers()) {
    double above = 0;
    auto next = atoms.rbegin();
    for (Index row = tier.rows.last - 1; has_plateau() && row >= tier.rows.first; --row) {
      for (; next != atoms.rend() && tier.columns[next->column].band.first > row; ++next) {
        above += next->weight;
      }
      out[row] = above * matrix_.plateau()[row];
    }
    vectorized([&] {
      for (const Atom& atom : atoms) {
        const Column& column = tier.columns[atom.column];
        const double* values = column.values;
        double* target = out.data() + column.band.first;
        const double weight = atom.weight;
        const Index size = column.band.size();
        MIXINFER_SIMD
        for (Index i = 0; i < size; ++i) target[i] += weight * values[i];
      }
    });
  }
}

void WeightSolver::update_density() {
  double total = 0;
  for (const Atom& atom : atoms_) total += atom.weight;
  mean_ = 0;
  for (Atom& atom : atoms_) {
    atom.weight /= total;
    mean_ += atom.weight * (matrix_.mean(atom.column) - origin_);
  }
  combine(atoms_, density_);
  update_scores();
}

void WeightSolver::update_scores() {
  scores_.assign(matrix_.size(), 0);
  vectorized([&](auto lanes) {
    const double* counts = matrix_.counts().data();
    const double* density = density_.data();
    double* residual = residual_.data();
    const Index rows = density_.size();
    MIXINFER_SIMD
    for (Index i = 0; i < rows; ++i) residual[i] = counts[i] / density[i];
    for (const Tier& tier : matrix_.tiers()) {
      double* score = scores_.data();
      for (const Column& column : tier.columns) {
        *score++ +=
            padded_dot<lanes>(column.values, residual + column.band.first, column.band.size());
      }
    }
  });
  if (!has_plateau()) return;
  for (const Tier& tier : matrix_.tiers()) {
    PlateauSum before(matrix_.plateau(), residual_, tier.rows.first);
    for (Index j = 0; j < matrix_.size(); ++j) scores_[j] += before(tier.columns[j].band.first);
  }
}

void WeightSolver::update_slacks(const Pull& pull) {
  tilt_ = pull.tilt - pull.stiffness * (mean_ - pull.target);
  tilt_terms_ = 1e-3 * pull.stiffness * std::abs(mean_);
  slacks_.resize(scores_.size());
  for (Index j = 0; j < matrix_.size(); ++j) {
    slacks_[j] = scores_[j] - observations_ + tilt_ * offset(j);
  }
}

// Returns whether any column still promises a gain.
bool WeightSolver::choose_working_set(double tolerance, double rounding) {
  working_.clear();
  bool promising = false;
  auto next_atom = atoms_.begin();
  // A slack that is only rounding must not hide its neighbour's.
  const auto sure_slack = [&](Index j) {
    const double terms = observations_ + scores_[j] + tilt_terms_ * std::abs(offset(j));
    return slacks_[j] - rounding * terms;
  };
  for (Index j = 0; j < matrix_.size(); ++j) {
    const double slack = sure_slack(j);
    const bool gains = slack > tolerance;
    promising = promising || gains;
    if (next_atom != atoms_.end() && next_atom->column == j) {
      working_.push_back(*next_atom++);
    } else if (gains && (j == 0 || slack > sure_slack(j - 1)) &&
               (j + 1 == matrix_.size() || slack >= sure_slack(j + 1))) {
      working_.push_back({j, 0});
    }
  }
  return promising;
}

void WeightSolver::build_program(double stiffness) {
  program_.clear();
  curvature_.reset(working_, density_, residual_);
  for (Index k = 0; k < std::ssize(working_); ++k) {
    const auto [j, weight] = working_[k];
    const auto [first, distant] = curvature_.outline(k);
    double* row = program_.add({weight, slacks_[j], offset(j), first, distant});
    curvature_.add_row(k, first, row);
    // Two columns that suit one row can trade weight at no cost in the quadratic model. The
    // plateau would carry such trades to every other column, so they are damped until the
    // slack vanishes.
    if (has_plateau() && weight == 0) {
      const double slack = std::abs(slacks_[j]);
      row[k - first] *= 1 + kDamping * slack / (observations_ + slack);
    }
    // A column that suits no row would make the program singular. The constraint on the sum
    // and the pull give it far more curvature than this floor.
    const double floor = 1e-6 * observations_ + 1e-10 * stiffness * offset(j) * offset(j);
    row[k - first] = std::max(row[k - first], floor);
  }
}

// Shortens the step until a lower bound on its gain, from log(1 + u) >= u - u^2 / (2 min(1, 1 +
// u)), is a fair share of the linear one.
bool WeightSolver::take_step(const std::vector<double>& step, double stiffness) {
  direction_ = working_;
  double slope = 0;
  double shift = 0;
  for (std::size_t k = 0; k < step.size(); ++k) {
    direction_[k].weight = step[k];
    slope += step[k] * slacks_[working_[k].column];
    shift += step[k] * offset(working_[k].column);
  }
  if (!(slope > 0)) return false;
  combine(direction_, scratch_);
  scratch_.array() /= density_.array();
  const auto changes = scratch_.array();
  const auto curvature = [&](double length) {
    return (matrix_.counts().array() * changes.square() / (1 + length * changes.min(0.0))).sum() +
           stiffness * shift * shift;
  };
  double length = std::min(1.0, kLargestFall / std::max(-changes.minCoeff(), kLargestFall));
  while (length * curvature(length) > 1.8 * slope) length *= 0.7;
  atoms_.clear();
  for (std::size_t k = 0; k < step.size(); ++k) {
    const double weight = working_[k].weight + length * step[k];
    if (weight > 0) atoms_.push_back({working_[k].column, weight});
  }
  return true;
}

}  // namespace mixinfer
