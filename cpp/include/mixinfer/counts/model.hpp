#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "mixinfer/counts/counts.hpp"
#include "mixinfer/counts/layout.hpp"

namespace mixinfer {

inline constexpr std::int64_t kMaxTrials = 1'000'000'000'000;

class Information;
/// What sets one sort of model apart from the others, such as `MultinomialMixture::kind()`.
class ModelKind;

/// The kind called "multinomial-mixture", "dirichlet-multinomial" and so on.
const ModelKind& model_kind(std::string_view name);

enum class InformationMethod {
  /// The cheapest route that meets the tolerance.
  automatic,
  enumerate,
  spectral,
  monte_carlo,
  /// The limit for large clusters. It overstates the information, so it is never a default.
  approximate,
  /// An exact route that is particular to the model.
  exact,
  /// The negative Hessian of the log-likelihood of given data.
  observed,
};

constexpr auto names(InformationMethod) {
  return std::to_array<std::string_view>(
      {"auto", "enumerate", "spectral", "monte-carlo", "approximate", "exact", "observed"});
}

struct InformationOptions {
  InformationMethod method = InformationMethod::automatic;
  /// The largest acceptable `Information::error()`. Without one, the route is refined until the
  /// standard errors have settled.
  std::optional<double> tolerance = std::nullopt;
  std::uint64_t seed = 0;
};

/// A distribution of counts, given the size of a cluster. It is an immutable value; the classes
/// derived from it add only constructors.
class Model {
 public:
  /// `parameters` follows `Layout`. Each block must sum to 1, up to rounding.
  Model(const ModelKind& kind, Index components, Index categories, Vector parameters);

  const ModelKind& kind() const { return *kind_; }
  std::string_view name() const;
  const Layout& layout() const { return *layout_; }
  Index components() const { return layout_->components(); }
  Index categories() const { return layout_->categories(); }

  const Vector& parameters() const { return parameters_; }
  /// The same, but with rho in place of rho^2.
  Vector natural_parameters() const;
  /// The free parameters; see `Layout`.
  Vector theta() const { return layout_->theta(parameters_); }
  /// A row for each component.
  Eigen::Map<const Matrix> probs() const {
    return {parameters_.data(), components(), categories()};
  }
  Eigen::Map<const Vector> weights() const {
    return {parameters_.data() + layout_->weights().offset, components()};
  }
  /// For each component; 0 in a model without overdispersion.
  Vector rho() const;

  /// A model of the same kind and shape.
  Model with_parameters(Vector parameters) const;
  /// The model made of these components, in this order, with their weights scaled to sum to 1.
  Model with_components(std::span<const Index> components) const;

  /// The log-probability of each row, with the multinomial coefficient.
  Vector logpmf(const CountsView& counts, const Execution& execution = {}) const;
  /// The sum of `logpmf` over the rows, weighted by their frequencies.
  double loglik(const Counts& counts, const Execution& execution = {}) const;
  /// The derivatives of each row's log-probability in theta; one-sided at a boundary.
  Matrix score(const CountsView& counts, const Execution& execution = {}) const;
  /// The probability that each row came from each component. A row that none can give goes to
  /// those that it contradicts least.
  Matrix memberships(const CountsView& counts, const Execution& execution = {}) const;

  /// The moments of the counts of one cluster.
  Vector mean(std::int64_t trials) const;
  Matrix covariance(std::int64_t trials) const;

  /// A row for each entry of `trials`.
  IntMatrix sample(const IntVectorView& trials, std::uint64_t seed = 0,
                   const Execution& execution = {}) const;

  /// The Fisher information of one cluster, or the sum over a sample.
  Information information(std::int64_t trials, const InformationOptions& options = {},
                          const Execution& execution = {}) const;
  Information information(const ClusterSizes& sizes, const InformationOptions& options = {},
                          const Execution& execution = {}) const;
  /// The negative Hessian of the log-likelihood of `counts`.
  Information observed_information(const Counts& counts, const Execution& execution = {}) const;

 protected:
  /// From each field as users give it, with a row for each component, and the weights.
  Model(const ModelKind& kind, std::span<const Matrix> fields, const VectorView& weights);
  friend Model model_from_fields(const ModelKind&, std::span<const Matrix>, const VectorView&);

 private:
  Model(const ModelKind& kind, std::shared_ptr<const Layout> layout, Vector parameters)
      : kind_(&kind), layout_(std::move(layout)), parameters_(std::move(parameters)) {}

  const ModelKind* kind_;
  std::shared_ptr<const Layout> layout_;
  Vector parameters_;
};

/// A model of any kind from its fields: a row for each component, and one column for a field that
/// is a single number, such as rho.
Model model_from_fields(const ModelKind& kind, std::span<const Matrix> fields,
                        const VectorView& weights);

}  // namespace mixinfer
