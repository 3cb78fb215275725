#include "mixinfer/counts/information.hpp"

#include <array>
#include <cmath>
#include <mutex>

#include "counts/information/covariance.hpp"
#include "counts/model_kind.hpp"
#include "numeric/product.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// A matrix that can be summed again is, where rounding would show in its least eigenvalue.
constexpr double kRefineBelow = 1e-8;
constexpr double kRefinedLevel = 1e-18;
constexpr Index kMaxRefined = 500;
/// Of the parameters that are free, or else of the outer products.
constexpr Index kMaxFactored = 10'000;
/// Past this many outer products, a whole inverse is quicker from a dense factor.
constexpr Index kFewOuters = 32;

double root_of(double parameter) { return std::sqrt(std::max(parameter, kFloor)); }

/// The derivative of a stored parameter in the entry of theta that stands for it.
double theta_slope(const Block& block, double parameter) {
  return block.field.kind == FieldKind::root ? 2 * root_of(parameter) : 1;
}

/// Whether any move of this parameter meets infinite information.
bool pinned(const Model& model, const Curvature& curvature, const Block& block, Index i) {
  if (model.parameters()[i] > 0) return false;
  if (block.field.kind == FieldKind::root && i == block.offset) return false;
  if (!curvature.one_sided) return curvature.diagonal[i] > 0;
  return curvature.diagonal[i] + curvature.dense(i, i) > std::sqrt(kFloor);
}

void require_dense(const Layout& layout) {
  require<LimitExceeded>(layout.theta_size() <= kMaxDenseParameters, "a matrix of ",
                         layout.theta_size(), " parameters is past the limit of ",
                         kMaxDenseParameters,
                         "; standard errors, the log-determinant and Wald tests need no matrix");
}

}  // namespace

struct Information::State {
  State(Model&& at, Curvature&& matrix, InformationMethod route, double bound,
        std::optional<double> relative)
      : model(std::move(at)),
        curvature(std::move(matrix)),
        method(route),
        error(bound),
        relative_error(relative) {}

  Index outers() const { return std::ssize(curvature.outers); }

  /// Null where the model is not identified.
  const Covariance* factored(const Execution& execution) {
    const std::scoped_lock lock(mutex);
    if (!tried) covariance = factor(execution);
    tried = true;
    return covariance.get();
  }

  const Covariance& invertible(const Execution& execution) {
    const Covariance* result = factored(execution);
    require<NotIdentified>(
        result != nullptr, "the information is singular, so the parameters are not identified: ",
        model.components() > 1 ? "use fewer components or larger clusters"
                               : "the clusters are too few or too small for this model");
    return *result;
  }

  Model model;
  Curvature curvature;
  InformationMethod method;
  double error;
  /// Set by `factored`, unless the route gave it.
  std::optional<double> relative_error;

 private:
  std::unique_ptr<Covariance> factor(const Execution& execution) {
    Tangent tangent(model, curvature.diagonal);
    if (!tangent.informed || model.weights().minCoeff() == 0) return nullptr;
    const Index size = tangent.size();
    const bool dense = curvature.is_dense() || (size <= kMaxFactored && 2 * outers() > size);
    require<LimitExceeded>(dense || outers() <= kMaxFactored, "an information matrix of ", size,
                           " parameters and rank ", outers(), " is past the limit of ",
                           kMaxFactored, " for the lesser; merge the rarest categories");
    auto result = (dense ? dense_covariance : structured_covariance)(std::move(tangent), curvature,
                                                                     execution);
    double least = dense || outers() > 0 ? result->least_eigenvalue() : 1;

    // The errors of enumeration and sampling are in proportion to the information in each
    // direction, so they hide no eigenvalue.
    const bool proportional = curvature.along || method == InformationMethod::monte_carlo;
    double doubt = 16 * kEpsilon + (proportional ? error * least : error);
    double singular = kRoundingLevel + (proportional ? 0 : error);
    if (curvature.along && least < kRefineBelow && size <= kMaxRefined) {
      result = refined_covariance(result->tangent(), model, curvature, execution);
      least = result->least_eigenvalue();
      doubt = error * std::sqrt(least);
      singular = kRefinedLevel;
    }
    if (!(least > singular)) return nullptr;
    // Far less than one draw would bring, so the outcomes that inform this direction were missed.
    if (method == InformationMethod::monte_carlo && least < 1e-5 * error) relative_error = 1;
    if (!relative_error) relative_error = doubt / std::min(least, 1.0) / 2;
    return result;
  }

  std::mutex mutex;
  bool tried = false;
  std::unique_ptr<Covariance> covariance;
};

Information::Information(Model model, Curvature curvature, InformationMethod method, double error,
                         std::optional<double> relative_error)
    : state_(std::make_shared<State>(std::move(model), std::move(curvature), method, error,
                                     relative_error)) {}

const Model& Information::model() const { return state_->model; }
InformationMethod Information::method() const { return state_->method; }
double Information::error() const { return state_->error; }

double Information::relative_error(const Execution& execution) const {
  return identified(execution) ? state_->relative_error.value_or(0) : kInfinity;
}

Matrix Information::matrix(const Execution& execution) const {
  return theta_matrix(model(), state_->curvature, execution);
}

Matrix theta_matrix(const Model& model, const Curvature& curvature, const Execution& execution) {
  const Layout& layout = model.layout();
  require_dense(layout);
  const Vector& values = model.parameters();

  // Each entry of theta moves its own root coordinate and the last of its block.
  std::vector<Tangent::Direction> moves;
  for (const Block& block : layout.blocks()) {
    const Index last = block.offset + block.size - 1;
    const auto slope = [&](Index i) {
      return pinned(model, curvature, block, i) ? 0 : 0.5 / root_of(values[i]);
    };
    for (Index i = block.offset; i < last; ++i) {
      const double scale = theta_slope(block, values[i]);
      moves.push_back({i, last, scale * slope(i), -scale * slope(last)});
    }
  }

  Matrix result = along_directions(curvature, moves, execution);
  for (Index i = 0; i < result.rows(); ++i) {
    if (moves[i].step == 0) result(i, i) = kInfinity;
    for (Index j = i; j >= 0 && moves[i].pivot_step == 0 && moves[j].pivot == moves[i].pivot; --j) {
      result(i, j) = result(j, i) = kInfinity;
    }
  }
  return result;
}

Matrix Information::inverse(const Execution& execution) const {
  const Layout& layout = model().layout();
  require_dense(layout);
  const Covariance& covariance = state_->invertible(execution);
  const Matrix roots = state_->curvature.is_dense() || state_->outers() <= kFewOuters
                           ? covariance.in_roots(execution)
                           : dense_covariance(covariance.tangent(), state_->curvature, execution)
                                 ->in_roots(execution);

  std::vector<Entry> slopes;  // of each entry of theta, in its root coordinate
  for (const Block& block : layout.blocks()) {
    for (Index i = block.offset; i < block.offset + block.size - 1; ++i) {
      const double value = model().parameters()[i];
      slopes.push_back({i, 2 * root_of(value) / theta_slope(block, value)});
    }
  }
  Matrix result = zeros(layout.theta_size(), layout.theta_size());
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      result(i, j) = slopes[i].value * slopes[j].value * roots(slopes[i].index, slopes[j].index);
    }
  }
  mirror_lower(result);
  return result;
}

double Information::log_determinant(const Execution& execution) const {
  const Covariance& covariance = state_->invertible(execution);
  const Vector& values = model().parameters();
  // Which entry of a block is left out changes no volume, so it may as well be the pivot.
  double log_volume = 0;
  for (const Tangent::Direction& along : covariance.tangent().directions) {
    log_volume += std::log(2 * root_of(values[along.index]) * along.step);
  }
  for (const Block& block : model().layout().blocks()) {
    if (block.field.kind != FieldKind::root || block.of(values).minCoeff() == 0) continue;
    log_volume -= std::log(theta_slope(block, values[block.offset]));
  }
  return covariance.log_determinant() - 2 * log_volume;
}

double Information::quadratic_form(const VectorView& difference) const {
  const Layout& layout = model().layout();
  require(difference.size() == layout.theta_size(), "the difference has ", difference.size(),
          " entries, but theta has ", layout.theta_size());
  const Vector& values = model().parameters();
  const Curvature& curvature = state_->curvature;

  // A study calls this once for each replication, so a small model allocates nothing.
  std::array<double, 64> small;  // NOLINT(*-member-init)
  std::vector<double> large(layout.size() > std::ssize(small) ? layout.size() : 0);
  Eigen::Map<Vector> move(large.empty() ? small.data() : large.data(), layout.size());

  const double* next = difference.data();
  for (const Block& block : layout.blocks()) {
    const Index last = block.offset + block.size - 1;
    double sum = 0;
    for (Index i = block.offset; i <= last; ++i) {
      const double change = i < last ? *next++ * theta_slope(block, values[i]) : -sum;
      sum += change;
      move[i] = 0.5 * change / root_of(values[i]);
      if (values[i] > 0) continue;
      const bool rounding =
          i == last && std::abs(change) <= kEpsilon * static_cast<double>(block.size);
      if (rounding && block.field.kind != FieldKind::root) {
        move[i] = 0;
      } else if (change != 0 && pinned(model(), curvature, block, i)) {
        return kInfinity;
      }
    }
  }

  double form = 0;
  for (Index i = 0; i < move.size(); ++i) {
    const double across = curvature.is_dense() ? curvature.dense.row(i).dot(move) : 0;
    form += move[i] * (curvature.diagonal[i] * move[i] + across);
  }
  for (const Curvature::Outer& outer : curvature.outers) {
    double along = 0;
    for (const Entry& entry : outer.vector) along += entry.value * move[entry.index];
    form += outer.weight * along * along;
  }
  return form;
}

bool Information::identified(const Execution& execution) const {
  return state_->factored(execution) != nullptr;
}

Vector Information::variances(const Execution& execution) const {
  const Vector in_roots = state_->invertible(execution).variances(execution);
  return 4 * floored(model().parameters()).cwiseProduct(in_roots);
}

Vector Information::variances_along(const MatrixView& gradients, const Execution& execution) const {
  require(gradients.cols() == model().layout().size(), "each gradient has ", gradients.cols(),
          " entries, but the model has ", model().layout().size(), " parameters");
  const Covariance& covariance = state_->invertible(execution);
  const Vector slope = 2 * floored(model().parameters()).cwiseSqrt();
  Matrix slopes(covariance.tangent().size(), gradients.rows());
  for (Index i = 0; i < gradients.rows(); ++i) {
    slopes.col(i) = covariance.tangent().slopes(slope.cwiseProduct(gradients.row(i).transpose()));
  }
  return covariance.forms(std::move(slopes), execution).cwiseMax(0);
}

Vector Information::solve(const VectorView& gradient, const Execution& execution) const {
  require(gradient.size() == model().layout().size(), "the gradient has ", gradient.size(),
          " entries, but the model has ", model().layout().size(), " parameters");
  const Covariance& covariance = state_->invertible(execution);
  const Tangent& tangent = covariance.tangent();
  const Vector slope = 2 * floored(model().parameters()).cwiseSqrt();
  const Vector in_roots = slope.cwiseProduct(gradient);
  return slope.cwiseProduct(tangent.move(covariance.solve(tangent.slopes(in_roots))));
}

double trace_distance(const MatrixView& a, const MatrixView& b) {
  require(a.rows() == b.rows() && a.cols() == b.cols(), "the matrices differ in shape: ", a.rows(),
          " by ", a.cols(), " and ", b.rows(), " by ", b.cols());
  require(a.allFinite() && b.allFinite(), "the matrices must be finite");
  require(b.squaredNorm() > 0, "the second matrix must not be zero");
  return (a - b).squaredNorm() / b.squaredNorm();
}

}  // namespace mixinfer
