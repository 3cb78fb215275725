#include "mixinfer/counts/dirichlet_multinomial.hpp"

#include "counts/models/dirichlet.hpp"
#include "counts/sampling.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// Draws from one Dirichlet-multinomial.
class DirichletSampler {
 public:
  DirichletSampler(const VectorView& probs, Dispersion dispersion)
      : probs_(probs), dispersion_(dispersion), fresh_(probs), multinomial_(probs) {}

  void operator()(std::int64_t trials, Rng& rng, std::int64_t* counts) const {
    if (dispersion_.squared * static_cast<double>(trials) < kEpsilon) {
      multinomial_(trials, rng, counts);
    } else if (dispersion_.rest < kFloor) {
      counts[fresh_(rng)] += trials;
    } else if (trials <= kTrialsPerGamma * probs_.size()) {
      by_urn(trials, rng, counts);
    } else {
      by_gammas(trials, rng, counts);
    }
  }

 private:
  static constexpr Index kTrialsPerGamma = 10;

  /// Each trial is a fresh draw or a copy of an earlier one.
  void by_urn(std::int64_t trials, Rng& rng, std::int64_t* counts) const {
    const double precision = dispersion_.precision();
    // A trial that copies itself is fresh. Separate passes leave nothing to mispredict.
    std::vector<Index> copied(trials);
    std::vector<Index> drawn(trials);
    Rng local = rng;
    for (std::int64_t i = 0; i < trials; ++i) {
      const double position = local.uniform() * (static_cast<double>(i) + precision);
      copied[i] = static_cast<Index>(std::min(position, static_cast<double>(i)));
      drawn[i] = fresh_(local);
    }
    rng = local;
    for (std::int64_t i = 0; i < trials; ++i) drawn[i] = drawn[copied[i]];
    for (const Index category : drawn) ++counts[category];
  }

  void by_gammas(std::int64_t trials, Rng& rng, std::int64_t* counts) const {
    Vector weights = dispersion_.precision() * probs_;
    if (weights.maxCoeff() >= 1) {
      for (double& weight : weights) weight = weight > 0 ? rng.gamma(weight) : 0;
    } else {
      // With every shape small, all the variates may underflow, but their logarithms do not.
      for (double& weight : weights) weight = weight > 0 ? rng.log_gamma(weight) : -kInfinity;
      const double top = weights.maxCoeff();
      for (double& weight : weights) weight = std::exp(weight - top);
    }
    draw_multinomial(weights, trials, rng, counts);
  }

  Vector probs_;
  Dispersion dispersion_;
  AliasTable fresh_;
  MultinomialSampler multinomial_;
};

class DirichletKind final : public ModelKind {
 public:
  explicit DirichletKind(bool mixture) : mixture_(mixture) {}

  std::string_view name() const override {
    return mixture_ ? "dirichlet-multinomial-mixture" : "dirichlet-multinomial";
  }
  bool is_mixture() const override { return mixture_; }
  std::span<const Field> fields() const override { return kOverdispersedFields; }

  std::unique_ptr<Likelihood> likelihood(const Table& table) const override {
    return dirichlet_likelihood(table);
  }

  ComponentSampler sampler(const Model& model) const override {
    std::vector<DirichletSampler> samplers;
    samplers.reserve(model.components());
    for (Index l = 0; l < model.components(); ++l) {
      samplers.emplace_back(model.probs().row(l),
                            Dispersion(model.layout(), model.parameters(), l));
    }
    return [samplers = std::move(samplers)](Index component, std::int64_t trials, Rng& rng,
                                            std::int64_t* counts) {
      samplers[component](trials, rng, counts);
    };
  }

  Information information(const Model& model, const ClusterSizes& sizes,
                          const InformationOptions& options,
                          const Execution& execution) const override {
    using enum InformationMethod;
    const bool single = model.components() == 1;
    if (options.method == enumerate) return information_by_enumeration(model, sizes, execution);
    if (options.method == approximate) {
      // At rho = 0 there is no limit: the information grows with the clusters, as a multinomial's.
      return {model,
              single && model.rho()[0] > 0
                  ? dirichlet_limit_information(model, sizes)
                  : dirichlet_labelled_information(model, sizes, execution),
              approximate};
    }
    require(single,
            "a mixture of Dirichlet-multinomials has no closed expected information: use the "
            "observed information, or the method 'enumerate' or 'approximate'");
    require_exact_method(*this, options.method);
    return {model, dirichlet_labelled_information(model, sizes, execution), exact, kDirichletError};
  }

  bool has_expected_information(const Model& model, const ClusterSizes& /*sizes*/) const override {
    return model.components() == 1;
  }

 private:
  bool mixture_;
};

}  // namespace

DirichletMultinomial::DirichletMultinomial(const VectorView& probs, double rho)
    : Model(single_component(kind(), probs, rho)) {}

const ModelKind& DirichletMultinomial::kind() {
  static const DirichletKind kind(false);
  return kind;
}

DirichletMultinomialMixture::DirichletMultinomialMixture(const MatrixView& probs,
                                                         const VectorView& rho,
                                                         const VectorView& weights)
    : Model(kind(), std::array{Matrix(probs), Matrix(rho)}, weights) {}

const ModelKind& DirichletMultinomialMixture::kind() {
  static const DirichletKind kind(true);
  return kind;
}

}  // namespace mixinfer
