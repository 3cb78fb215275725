// Which subsets the spectral sum needs, and how fine a lattice for each. Every error here bounds a
// quadratic form beside that of the complete-data information, so errors simply add.
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "counts/information/routes.hpp"
#include "counts/information/spectral.hpp"
#include "counts/model_kind.hpp"
#include "numeric/cholesky.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

/// No lattice of more members fits any budget.
constexpr Index kMaxMembers = 8;
/// Each further member multiplies the cost about so much, and so its share of the tolerance.
constexpr double kCostGrowth = 20;
constexpr double kNegligible = 1e-30;

/// A subset, standing also for those that add later components to it.
struct Branch {
  std::vector<Index> members;
  /// Bounds the sum over outcomes of the members' least y, times any component's squared score.
  double overlap;

  /// What leaving the branch out can cost.
  double error() const { return 2 * static_cast<double>(members.size() + 1) * overlap; }
  bool operator<(const Branch& other) const { return error() < other.error(); }
};

class Planner {
 public:
  Planner(const Model& model, const ClusterSizes& sizes, double tolerance)
      : model_(model), sizes_(sizes), sample_(sizes), tolerance_(tolerance) {
    for (Index l = 0; l < model.components(); ++l) {
      if (model.weights()[l] > 0) present_.push_back(l);
    }
    const auto least = [](const auto& values) {
      return std::max(kFloor, (values.array() > 0).select(values, 1).minCoeff());
    };
    const double weight = 1 / least(model.weights());
    worst_.weight = weight;
    worst_.ratio = worst_.distance = 2 * weight / least(model.probs());
  }

  /// Takes the branch that could cost most until the rest are within half of the tolerance.
  /// Returns the error of those, or nothing once the time is exceeded.
  std::optional<double> choose_subsets(double seconds, std::vector<std::vector<Index>>& chosen,
                                       const Execution& execution) {
    std::vector<Branch> branches;
    pair_overlaps_.resize(model_.components(), model_.components());
    for (const Index b : present_) {
      execution.checkpoint();
      for (const Index a : present_) {
        if (a >= b) break;
        pair_overlaps_(a, b) = overlap({a, b});
        branches.push_back({{a, b}, pair_overlaps_(a, b)});
      }
    }
    std::make_heap(branches.begin(), branches.end());
    while (true) {
      execution.checkpoint();
      double error = 0;
      for (auto branch = branches.begin(); branch != branches.end() && error <= tolerance_;
           ++branch) {
        error += branch->error();
      }
      if (error <= tolerance_ / 2) return error;
      if (model_.layout().theta_size() > kMaxDenseParameters) return std::nullopt;

      std::pop_heap(branches.begin(), branches.end());
      const Branch taken = std::move(branches.back());
      branches.pop_back();
      if (std::ssize(taken.members) > kMaxMembers) return std::nullopt;
      seconds -= term(taken.members, tolerance_).seconds;
      if (seconds < 0) return std::nullopt;
      chosen.push_back(taken.members);
      for (const Index next : present_) {
        if (next <= taken.members.back()) continue;
        branches.push_back(extended(taken, next));
        std::push_heap(branches.begin(), branches.end());
      }
    }
  }

  /// A third of `tolerance` each goes to aliasing, to the far nodes and to the skipped ones.
  SubsetTerm term(const std::vector<Index>& members, double tolerance) {
    SubsetTerm term = best_contour(members);
    const double size = term.bound.largest();
    const double alias_size = this->alias_size(members);
    const double depth = Lattice::depth_for(term.blend.size(), tolerance / 3 / alias_size);
    auto& lattice = lattices_[{term.blend.shares, depth}];
    if (!lattice) lattice = std::make_shared<Lattice>(term.blend.shares, depth);
    term.lattice = lattice;
    term.radius = lattice->radius_for(tolerance / 3 / size);
    term.threshold = tolerance / 3 / lattice->nodes(term.radius);
    term.error = alias_size * lattice->aliasing() + size * lattice->tail(term.radius);
    term.rounding = rounding(term.blend);
    term.seconds = seconds(term);
    return term;
  }

 private:
  void add_moments(SizeMoments& sums, const SizeClass& size, double mass) const {
    const auto trials = static_cast<double>(size.trials);
    sums.zeroth += mass / sample_.clusters;
    sums.first += mass * trials / sample_.trials;
    sums.second += mass * trials * trials / sample_.trials;
  }

  SizeMoments moments(const Blend& blend) const {
    SizeMoments sums;
    for (const SizeClass& size : sizes_) add_moments(sums, size, blend.mass(size));
    return sums;
  }

  /// The least y is at most the members' geometric mean.
  double overlap(std::vector<Index> members) const {
    const Blend blend(model_, std::move(members));
    const SizeMoments sums = moments(blend);
    if (sums.bound(worst_) < kNegligible) return sums.bound(worst_);
    double largest = 0;
    for (const Index l : present_) {
      largest = std::max(largest, sums.bound({model_, l, blend.centre.data()}));
    }
    return largest;
  }

  Branch extended(Branch branch, Index next) const {
    for (const Index member : branch.members) {
      branch.overlap = std::min(branch.overlap, pair_overlaps_(member, next));
    }
    branch.members.push_back(next);
    if (branch.overlap > kNegligible)
      branch.overlap = std::min(branch.overlap, overlap(branch.members));
    return branch;
  }

  /// Each alias is at most one member's y, and each member lies in t - 1 pairs.
  double alias_size(const std::vector<Index>& members) const {
    SizeMoments sums;
    for (const SizeClass& size : sizes_) add_moments(sums, size, size.clusters);
    double largest = 0;
    for (const Index a : members) {
      double sum = 0;
      for (const Index l : members) {
        sum += model_.weights()[l] * sums.bound({model_, a, model_.probs().row(l).data()});
      }
      largest = std::max(largest, sum);
    }
    return 2 * static_cast<double>(members.size() - 1) * largest;
  }

  /// Each band holds the cluster sizes within a factor of 2, and decays as its smallest does.
  SubsetTerm bounded(Blend blend) const {
    Mismatch mismatch;
    for (const Index l : blend.members) mismatch.include({model_, l, blend.centre.data()});
    NodeBound bound;
    for (auto size = sizes_.begin(); size != sizes_.end();) {
      const std::int64_t least = size->trials;
      SizeMoments sums;
      for (; size != sizes_.end() && size->trials / 2 < least; ++size) {
        add_moments(sums, *size, blend.mass(*size));
      }
      bound.bands.push_back({std::max(0.0, static_cast<double>(least) / 2 - 1),
                             2 * sums.bound(mismatch) + 3 * sums.first * mismatch.ratio,
                             2 * sums.second * mismatch.ratio});
    }
    return {std::move(blend), std::move(bound)};
  }

  /// Equal shares need the fewest nodes. But beside a member of tiny weight the terms are huge and
  /// cancel, so where rounding would show, the contour leans towards that member.
  SubsetTerm best_contour(const std::vector<Index>& members) const {
    SubsetTerm best = bounded(Blend(model_, members));
    const SizeMoments sums = moments(best.blend);
    const auto t = static_cast<double>(members.size());
    Vector sizes(best.blend.size());
    for (Index l = 0; l < sizes.size(); ++l) {
      sizes[l] = sums.bound({model_, members[l], best.blend.centre.data()});
    }
    const double middle = std::sqrt(sizes.minCoeff()) * std::sqrt(sizes.maxCoeff());
    const auto strained = static_cast<double>((sizes.array() > middle).count());
    for (const double kept : {0.5, 0.25}) {
      if (strained == 0 || t * t * rounding(best.blend) * best.bound.largest() < tolerance_) break;
      std::vector<double> shares;
      for (const double size : sizes)
        shares.push_back(kept / t + (size > middle ? (1 - kept) / strained : 0));
      SubsetTerm leaning = bounded(Blend(model_, members, std::move(shares)));
      if (3 * leaning.bound.largest() > best.bound.largest()) break;
      best = std::move(leaning);
    }
    return best;
  }

  /// The phase of psi^m carries m times the rounding of the log ratios.
  double rounding(const Blend& blend) const {
    const SizeMoments sums = moments(blend);
    const double trials = sums.first > 0 ? sums.second / sums.first : 0;
    double phase = 0;
    for (const auto& ratios : blend.log_ratios.rowwise())
      phase += ratios.cwiseAbs().dot(blend.centre);
    return kEpsilon * (1 + trials * phase / 4);
  }

  /// About what share of the nodes is not skipped: psi^m is nearly Gaussian, until |psi| levels off
  /// at the length of the centre.
  double summed_share(const SubsetTerm& term) const {
    const Blend& blend = term.blend;
    const double reach = term.lattice->step() * static_cast<double>(term.radius + 1);
    const double depth = std::numbers::pi * reach + 5;
    const auto& bands = term.bound.bands;
    const double power = std::find_if(bands.begin(), bands.end() - 1, [&](const auto& band) {
                           return band.level > term.threshold;
                         })->power;
    Matrix spread = blend.log_ratios.transpose();
    for (auto column : spread.colwise()) {
      column = (column.array() - column.dot(blend.centre)) * blend.centre.array().sqrt();
    }
    Matrix stiffness = cross_product(spread, spread) * (power * reach * reach / depth / 2);
    stiffness.diagonal().array() += 1;
    const double gaussian = std::exp(-Cholesky(stiffness).log_determinant() / 2);
    const double level = 1 + power * std::log(blend.centre.squaredNorm()) / depth;
    return std::max(gaussian, std::pow(std::max(level, 0.0), blend.size() - 1));
  }

  double seconds(const SubsetTerm& term) const {
    const auto t = static_cast<double>(term.blend.size());
    const auto k = static_cast<double>(model_.categories());
    const double pairs = t * (t - 1) / 2;
    const double bounding = 6 + 0.15 * k + 3 * static_cast<double>(term.bound.bands.size());
    const double summing =
        25 + 0.3 * k + 2 * static_cast<double>(sizes_.size()) + pairs * (10 + k * (0.5 + k / 50));
    const double setting_up = 5000 + 6 * k * (k * pairs + static_cast<double>(term.radius));
    return 1e-9 * (setting_up +
                   term.lattice->nodes(term.radius) * (bounding + summed_share(term) * summing));
  }

  const Model& model_;
  const ClusterSizes& sizes_;
  SampleSize sample_;
  double tolerance_;
  /// The components that have any weight.
  std::vector<Index> present_;
  /// Holds for every component under every blend.
  Mismatch worst_;
  Matrix pair_overlaps_;
  std::map<std::pair<std::vector<double>, double>, std::shared_ptr<const Lattice>> lattices_;
};

}  // namespace

std::optional<SpectralPlan> plan_spectral(const Model& model, const ClusterSizes& sizes,
                                          double tolerance, double seconds,
                                          const Execution& execution) {
  SpectralPlan plan{tolerance};
  Planner planner(model, sizes, tolerance);
  std::vector<std::vector<Index>> subsets;
  const std::optional<double> error = planner.choose_subsets(seconds, subsets, execution);
  if (!error) return std::nullopt;
  plan.error = *error;

  double shares = 0;
  for (const auto& members : subsets) shares += std::pow(kCostGrowth, members.size());
  for (const auto& members : subsets) {
    execution.checkpoint();
    const double share = std::pow(kCostGrowth, members.size()) / shares;
    plan.terms.push_back(planner.term(members, 0.9 * share * (tolerance - plan.error)));
    plan.seconds += plan.terms.back().seconds;
    if (plan.seconds > seconds) return std::nullopt;
  }
  return plan;
}

}  // namespace mixinfer
