// The log-likelihood is concave in the coefficients and both boundaries are convex, so a barrier
// method finds the global maximum. The hard boundary has a constraint for every x; each joins the
// barrier when a step would break it.
#include "means/local_barrier.hpp"

#include <cmath>

#include "means/soft_boundary.hpp"
#include "numeric/cholesky.hpp"
#include "numeric/elementary.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// The sum of weight_i log(constant_i + slopes_i c).
struct LogSum {
  Vector weights;
  Vector constants;
  /// Stored by columns, which are few and long.
  Eigen::MatrixXd slopes;

  Vector arguments(const Vector& c) const { return constants + slopes.lazyProduct(c); }

  double operator()(const Vector& c) const {
    const Vector values = arguments(c);
    if (!(values.array() > 0).all()) return -kInfinity;
    return vectorized([weight = weights.data(), value = values.data(), size = values.size()] {
      double total = 0;
      MIXINFER_SIMD_SUM(total)
      for (Index i = 0; i < size; ++i) total += weight[i] * simd::log(value[i]);
      return total;
    });
  }

  void add_derivatives(const Vector& c, double factor, Vector& gradient, Matrix& curvature) const {
    const Eigen::MatrixXd relative = slopes.array().colwise() / arguments(c).array();
    for (Index i = 0; i < c.size(); ++i) {
      const auto weighted = weights.cwiseProduct(relative.col(i));
      gradient[i] += factor * weighted.sum();
      for (Index j = 0; j <= i; ++j) {
        curvature(j, i) = curvature(i, j) += factor * weighted.dot(relative.col(j));
      }
    }
  }

  void append(double constant, const Eigen::RowVectorXd& slope) {
    const Index size = weights.size() + 1;
    weights.setOnes(size);
    constants.conservativeResize(size);
    slopes.conservativeResize(size, slope.size());
    constants[size - 1] = constant;
    slopes.row(size - 1) = slope;
  }
};

class Barrier {
 public:
  Barrier(const Rows& rows, const FamilyModel& family, const OrthogonalPolynomials& polynomials,
          const std::optional<Interval>& offsets)
      : polynomials_(polynomials),
        size_(usable_order(family, polynomials.order()) - 1),
        symmetric_(family.range.low == -kInfinity) {
    const Matrix values = polynomials.at(Vector::Map(rows.span().x, rows.size()));
    loglik_ = {rows.counts().head(rows.size()), values.col(0), values.middleCols(2, size_)};
    hard_.slopes.resize(0, size_);
    if (family.range.high == kInfinity) hard_.append(0, Vector::Unit(size_, size_ - 1));
    if (offsets) soft_ = moment_conditions(polynomials.order(), *offsets);
  }

  LocalCoefficients solve() {
    Vector c = interior_point();
    const double observations = loglik_.weights.sum();
    for (double weight = 0.1 * observations;; weight /= 20) {
      centre(c, weight);
      // On the central path the log-likelihood is within weight of the best for each constraint.
      if (weight < 1e-8 + 1e-12 * observations) return {c, loglik_(c)};
    }
  }

 private:
  double walls(const Vector& c) const {
    double total = hard_(c);
    for (const MatrixInequality& condition : soft_) {
      const Cholesky factor(condition.at(c));
      total += factor.positive_definite() ? factor.log_determinant() : -kInfinity;
    }
    return total;
  }

  /// The moments of a narrow binomial mixing, whose skew keeps the far tail positive.
  Vector interior_point() const {
    const Index trials = polynomials_.order();
    const double p = symmetric_ ? 0.5 : 0.25;
    double spacing = 1;
    while (spacing > 1e-30) {
      Vector c = Vector::Zero(size_);
      double probability = std::pow(1 - p, trials);
      for (Index k = 0; k <= trials; ++k) {
        const double offset = spacing * (k - trials * p);
        double term = probability * offset;
        for (Index j = 0; j < size_; ++j) c[j] += term *= offset / (j + 2);
        probability *= p / (1 - p) * (trials - k) / (k + 1);
      }
      if (polynomials_.lowest_ratio(c).value > 0.1 && walls(c) > -kInfinity) return c;
      spacing *= 0.7;
    }
    throw NotConverged("no local mixture was found inside the boundaries");
  }

  /// Newton's step, and the gain that it promises to first order.
  std::pair<Vector, double> newton_step(const Vector& c, double weight) const {
    Vector gradient = Vector::Zero(size_);
    Matrix curvature = Matrix::Zero(size_, size_);
    loglik_.add_derivatives(c, 1, gradient, curvature);
    hard_.add_derivatives(c, weight, gradient, curvature);
    for (const MatrixInequality& condition : soft_) {
      const Matrix inverse = Cholesky(condition.at(c)).inverse();
      std::vector<Matrix> ratios;
      for (Index i = 0; i < size_; ++i) {
        gradient[i] +=
            weight * ratios.emplace_back(inverse.lazyProduct(condition.slopes[i])).trace();
        for (Index j = 0; j <= i; ++j) {
          curvature(i, j) += weight * ratios[i].cwiseProduct(ratios[j].transpose()).sum();
          curvature(j, i) = curvature(i, j);
        }
      }
    }
    Cholesky factor;
    for (double ridge = 1e-15; !factor.factor(curvature); ridge *= 10) {
      require<NotConverged>(ridge < 1e6, "the local mixture's Newton step is singular");
      curvature.diagonal().array() += ridge * (curvature.diagonal().array().abs() + 1e-100);
    }
    const Vector step = factor.solve(gradient);
    return {step, gradient.dot(step)};
  }

  void centre(Vector& c, double weight) {
    constexpr int kMostSteps = 1000;
    const auto objective = [&](const Vector& at) { return loglik_(at) + weight * walls(at); };
    const double noise = 1e-13 * loglik_.weights.sum();
    for (int iteration = 0; iteration < kMostSteps; ++iteration) {
      const auto [step, promise] = newton_step(c, weight);
      if (promise < weight / 4 + noise) return;
      const double start = objective(c);
      double length = 1;
      while (!(objective(c + length * step) >= start + 0.1 * length * promise)) {
        length /= 2;
        if (length * promise < noise) return;
      }
      const Probe lowest = polynomials_.lowest_ratio(c + length * step);
      if (lowest.value > 0) {
        c += length * step;
      } else {
        hard_.append(1, polynomials_.at(Vector::Constant(1, lowest.at)).middleCols(2, size_));
      }
    }
    throw NotConverged("the local mixture's coefficients did not converge; try a lower order");
  }

  const OrthogonalPolynomials& polynomials_;
  Index size_;
  bool symmetric_;
  LogSum loglik_;
  LogSum hard_;
  std::vector<MatrixInequality> soft_;
};

}  // namespace

LocalCoefficients best_local_coefficients(const Rows& rows, const FamilyModel& family,
                                          const OrthogonalPolynomials& polynomials,
                                          const std::optional<Interval>& offsets) {
  LocalCoefficients best = Barrier(rows, family, polynomials, offsets).solve();
  best.values.conservativeResizeLike(Vector::Zero(polynomials.order() - 1));
  return best;
}

}  // namespace mixinfer
