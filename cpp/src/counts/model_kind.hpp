// What a model supplies. Fitting, inference and studies are written against this alone.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "counts/curvature.hpp"
#include "counts/table.hpp"
#include "mixinfer/counts/information.hpp"
#include "mixinfer/numeric/random.hpp"

namespace mixinfer {

/// Derivatives are taken with each parameter at least this large. The formulas for the interior
/// then give the one-sided limits at a boundary, with no case of their own.
inline constexpr double kFloor = 1e-100;

inline Vector floored(const VectorView& parameters) { return parameters.cwiseMax(kFloor); }

/// The log-likelihood at some parameters, with what it takes to climb. The vectors follow `Layout`.
struct Evaluation {
  /// With the multinomial coefficients.
  double loglik = 0;
  /// The size of the terms that were summed into `loglik`, which sets its rounding error.
  double magnitude = 0;
  /// A constant added to a whole block changes nothing.
  Vector gradient;
  /// A positive diagonal that is near the complete-data information, in root coordinates.
  Vector metric;
  /// The next iterate of EM, or of a like update that tolerates poor starts. Its blocks need not
  /// sum to 1, and one that sums to 0 keeps its old value.
  Vector em;
};

/// Sets `gradient` to that of log(weight * probability) of a row under one component, in rising
/// order of index. Threads may share it.
using ComponentScore = std::function<void(Index row, Index component, SparseVector& gradient)>;

/// One kind of model bound to a table, which must outlive it. It serves any number of components,
/// and threads may share it.
class Likelihood {
 public:
  explicit Likelihood(const Table& table) : table_(table) {}
  virtual ~Likelihood() = default;

  const Table& table() const { return table_; }

  /// log(weight * probability) of each row under each component, without the multinomial
  /// coefficient. Parameters may be exactly 0 here, and only here.
  virtual Matrix log_joint(const Layout& layout, const Vector& parameters,
                           const Execution& execution) const = 0;

  virtual void evaluate(const Layout& layout, const Vector& parameters, Evaluation& out,
                        const Execution& execution) const = 0;

  /// The likelihood, `layout` and `parameters` must outlive the result.
  virtual ComponentScore component_score(const Layout& layout, const Vector& parameters) const = 0;

  /// Sets `out.diagonal` and adds the rest of the negative Hessian of the log-likelihood, had the
  /// rows been labelled with the memberships at `parameters`. `at` is the evaluation there.
  virtual void add_complete_information(const Layout& layout, const Vector& parameters,
                                        const Evaluation& at, Curvature& out,
                                        const Execution& execution) const = 0;

  /// Subtracts what the unknown labels cost: by default, from `component_score`.
  virtual void subtract_missing_information(const Layout& layout, const Vector& parameters,
                                            Curvature& out, const Execution& execution) const;

  /// Rough times on one thread, which steer the effort of a fit but must not come from a clock.
  virtual double evaluation_seconds(const Layout& layout) const = 0;
  virtual double information_seconds(const Layout& layout) const = 0;

  /// Where to start a fit of one component: by default the pooled proportions, and 0.05 for the
  /// first entry of any other block.
  virtual Vector first_guess(const Layout& layout, const Execution& execution) const;

 private:
  const Table& table_;
};

/// Adds one cluster from a component to `counts`, which has an entry for each category and starts
/// at zero. Threads may share it, and it outlives the model.
using ComponentSampler =
    std::function<void(Index component, std::int64_t trials, Rng& rng, std::int64_t* counts)>;

/// How the probabilities of the categories vary between the clusters of one component. Every moment
/// of the counts follows from it.
struct Spread {
  Vector mean;
  /// The covariance is diag(diagonal) + weight * direction * direction'.
  Vector diagonal;
  double weight = 0;
  Vector direction;

  Vector variances() const { return diagonal + weight * direction.cwiseAbs2(); }
};

class ModelKind {
 public:
  virtual ~ModelKind() = default;

  virtual std::string_view name() const = 0;
  virtual std::span<const Field> fields() const = 0;
  /// Whether it may have more than one component.
  virtual bool is_mixture() const = 0;

  virtual std::unique_ptr<Likelihood> likelihood(const Table& table) const = 0;
  virtual ComponentSampler sampler(const Model& model) const = 0;

  /// The expected information. `sizes` are positive and distinct, and `options.method` is not
  /// `observed`; a method that the model lacks is `InvalidInput`, naming those that it has.
  virtual Information information(const Model& model, const ClusterSizes& sizes,
                                  const InformationOptions& options,
                                  const Execution& execution) const = 0;
  /// Where this is false, a fit takes its standard errors from the observed information.
  virtual bool has_expected_information(const Model& /*model*/,
                                        const ClusterSizes& /*sizes*/) const {
    return true;
  }

  /// By default the mean is the component's `probs`, and rho^2 is the correlation of two trials.
  virtual Spread spread(const Model& model, Index component) const;
};

void require_components(const ModelKind& kind, Index components);
void require_categories(const Model& model, Index columns_of_counts);
void require_output_size(Index rows, Index columns);

/// Probabilities of the components from `Likelihood::log_joint`, in place; returns the logarithm of
/// each row's sum. A row that no component can give gets -infinity, and NaN for its memberships.
Vector normalize_log_joint(Matrix& log_joint);

/// Sets `out`, which comes dense or not as the caller wants it, to the observed information.
void observed_curvature(const Likelihood& likelihood, const Layout& layout,
                        const Vector& parameters, const Evaluation& at, Curvature& out,
                        const Execution& execution);

Information observed_information(const Model& model, const Likelihood& likelihood,
                                 const Execution& execution);

}  // namespace mixinfer
