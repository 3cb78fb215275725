#include "mixinfer/counts/random_clumped.hpp"

#include "counts/information/outcomes.hpp"
#include "counts/models/clumped.hpp"
#include "counts/sampling.hpp"

namespace mixinfer {
namespace {

/// Whether summing the outcomes is quicker than the integrals. Near a boundary it is less precise.
bool has_few_outcomes(const Model& model, const ClusterSizes& sizes) {
  constexpr double kOutcomesWorthAnIntegral = 500;
  return sizes.back().trials > 1 && sizes.back().trials <= 100 &&
         model.parameters().minCoeff() > 1e-8 &&
         outcome_count(sizes, model.categories()) <
             kOutcomesWorthAnIntegral * static_cast<double>(sizes.size());
}

class RandomClumpedKind final : public ModelKind {
 public:
  std::string_view name() const override { return "random-clumped"; }
  bool is_mixture() const override { return false; }
  std::span<const Field> fields() const override { return kOverdispersedFields; }

  std::unique_ptr<Likelihood> likelihood(const Table& table) const override {
    return clumped_likelihood(table);
  }

  ComponentSampler sampler(const Model& model) const override {
    const Vector probs = model.probs().row(0);
    return [leader = AliasTable(probs), others = MultinomialSampler(probs), rho = model.rho()[0]](
               Index, std::int64_t trials, Rng& rng, std::int64_t* counts) {
      const std::int64_t followers = rng.binomial(trials, rho);
      counts[leader(rng)] += followers;
      others(trials - followers, rng, counts);
    };
  }

  Information information(const Model& model, const ClusterSizes& sizes,
                          const InformationOptions& options,
                          const Execution& execution) const override {
    using enum InformationMethod;
    const bool free_choice = options.method == automatic && !options.tolerance;
    if (options.method == enumerate || (free_choice && has_few_outcomes(model, sizes))) {
      return information_by_enumeration(model, sizes, execution);
    }
    if (options.method == approximate) {
      return {model, clumped_limit_information(model, sizes), approximate};
    }
    require_exact_method(*this, options.method);
    return clumped_exact_information(model, sizes, options.tolerance, execution);
  }

  bool has_expected_information(const Model& model, const ClusterSizes& sizes) const override {
    return clumped_exact_in_reach(model, sizes);
  }
};

}  // namespace

RandomClumped::RandomClumped(const VectorView& probs, double rho)
    : Model(single_component(kind(), probs, rho)) {}

const ModelKind& RandomClumped::kind() {
  static const RandomClumpedKind kind;
  return kind;
}

}  // namespace mixinfer
