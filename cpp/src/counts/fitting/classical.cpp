#include "counts/fitting/classical.hpp"

#include <algorithm>

namespace mixinfer {
namespace {

// The hybrid turns to exact scoring once a step gains less than this.
constexpr double kSlowGain = 1e-2;
// A parameter with a smaller expected count, and falling, takes no part in a scoring step.
constexpr double kCountHeldAtZero = 1e-3;
constexpr int kMaxHalvings = 20;
constexpr double kMostOverstated = 4;

enum class Step { em, approximate, exact };

class Iteration {
 public:
  Iteration(const Surface& surface, const Model& start, const FitOptions& options, Point& point,
            std::vector<double>& trace)
      : surface_(surface), shape_(start), options_(options), point_(point), trace_(trace) {
    point_.move_to(surface, start.parameters());
    trace_.assign(1, point_.loglik());
  }

  /// Repeats a step until convergence, which it returns, or until it gains less than `least_gain`.
  bool repeat(Step step, double least_gain = -kInfinity) {
    while (true) {
      if (point_.scaled_score() <= options_.tolerance) {
        if (!lift_false_zeros(surface_, point_, trial_)) return true;
        trace_.push_back(point_.loglik());
      }
      const double before = point_.loglik();
      if (std::ssize(trace_) > options_.max_iterations || !take(step)) return false;
      if (point_.loglik() - before < least_gain) return false;
    }
  }

  /// A scoring step that cannot be taken, as at a singular information, gives way to EM.
  bool take(Step step) {
    surface_.execution.checkpoint({"fitting", static_cast<double>(trace_.size())});
    if ((step == Step::em || !try_scoring(step)) && !try_em()) return false;
    std::swap(point_, trial_);
    trace_.push_back(point_.loglik());
    return true;
  }

 private:
  Information information(const Model& model, Step step) const {
    const ClusterSizes& sizes = surface_.likelihood.table().sizes;
    if (step == Step::approximate) {
      return model.information(sizes, {InformationMethod::approximate}, surface_.execution);
    }
    // The matrix only steers, so a rough one, or the observed one, costs nothing in the answer.
    const auto observed = [&] {
      return observed_information(model, surface_.likelihood, surface_.execution);
    };
    if (!model.kind().has_expected_information(model, sizes)) return observed();
    try {
      return model.information(sizes, {.tolerance = 1e-3, .seed = options_.seed},
                               surface_.execution);
    } catch (const LimitExceeded&) {
      return observed();
    }
  }

  /// Where a model has no closed M-step, its update may overshoot.
  bool try_em() {
    trial_.move_to_em_step(surface_, point_);
    for (int halving = 0; halving < kMaxHalvings; ++halving) {
      if (trial_.loglik() >= point_.loglik() - point_.noise()) return true;
      trial_.move_to(surface_, trial_.parameters + point_.parameters);
    }
    return false;
  }

  bool try_scoring(Step step) {
    const Vector& now = point_.parameters;
    const Model held = shape_.with_parameters(point_.with_zeros(surface_.layout, kCountHeldAtZero));
    const Information matrix = information(held, step);
    if (!matrix.identified(surface_.execution)) return false;
    const Vector change = (held.parameters().array() == 0)
                              .select(-now, matrix.solve(point_.excess, surface_.execution));
    // The limit for large clusters can overstate even the complete data's information, and crawl.
    if (step == Step::approximate &&
        kMostOverstated * change.dot(point_.excess) < point_.scaled_score()) {
      return false;
    }
    double length = 1;
    for (int halving = 0; halving < kMaxHalvings; ++halving, length /= 2) {
      trial_.move_to(surface_, (now + length * change).cwiseMax(now / 10));
      const double rise = trial_.loglik() - point_.loglik();
      // Where rounding hides the rise, the score still shows an overshoot.
      if (rise > point_.noise() ||
          (rise >= -point_.noise() && trial_.scaled_score() < point_.scaled_score())) {
        return true;
      }
    }
    return false;
  }

  const Surface& surface_;
  const Model& shape_;
  const FitOptions& options_;
  Point& point_;
  Point trial_;
  std::vector<double>& trace_;
};

}  // namespace

bool climb_classically(const Surface& surface, const Model& start, const FitOptions& options,
                       Point& point, std::vector<double>& trace) {
  Iteration iteration(surface, start, options, point, trace);
  switch (options.method) {
    case FitMethod::approximate_scoring:
      return iteration.repeat(Step::approximate);
    case FitMethod::exact_scoring:
      return iteration.repeat(Step::exact);
    case FitMethod::one_step: {
      const bool converged = iteration.repeat(Step::approximate);
      iteration.take(Step::exact);
      return converged || point.scaled_score() <= options.tolerance;
    }
    case FitMethod::hybrid:
      iteration.repeat(Step::approximate, kSlowGain);
      return iteration.repeat(Step::exact);
    default:
      return iteration.repeat(Step::em);
  }
}

}  // namespace mixinfer
