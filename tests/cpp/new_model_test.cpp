// A whole new model in one file, as the page for contributors describes. Nothing else knows of it.

#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "counts/model_kind.hpp"
#include "counts/models/overdispersion.hpp"
#include "mixinfer/counts/classifier.hpp"
#include "mixinfer/counts/diagnostics.hpp"
#include "mixinfer/counts/fit.hpp"
#include "mixinfer/counts/intervals.hpp"
#include "mixinfer/counts/multinomial_mixture.hpp"

using namespace mixinfer;
using doctest::Approx;

namespace {

// The parameters: a trial succeeds or fails; a cluster is immune or exposed; the one weight.
enum Place : Index { kSuccess, kFailure, kImmune, kExposed, kWeight };

class InflatedLikelihood final : public Likelihood {
 public:
  using Likelihood::Likelihood;

  Matrix log_joint(const Layout&, const Vector& v, const Execution&) const override {
    return Matrix::NullaryExpr(table().rows(), 1, [&](Index i, Index) { return split(i, v).log; });
  }

  void evaluate(const Layout&, const Vector& v, Evaluation& out, const Execution&) const override {
    out.loglik = table().log_coefficient_sum;
    out.em.setZero(v.size());
    for (Index i = 0; i < table().rows(); ++i) {
      const Split row = split(i, v);
      out.loglik += table().frequency[i] * row.log;
      out.em += table().frequency[i] * row.expected;
    }
    out.magnitude = table().log_coefficient_sum - out.loglik;
    out.gradient = out.em.cwiseQuotient(v);
    out.metric.setConstant(v.size(), 4 * table().clusters);
    out.metric.head(2).setConstant(4 * out.em.head(2).sum());
  }

  ComponentScore component_score(const Layout&, const Vector& v) const override {
    return [&](Index i, Index, SparseVector& gradient) {
      const Vector expected = split(i, v).expected;
      gradient.clear();
      for (Index j = 0; j < v.size(); ++j) gradient.push_back({j, expected[j] / v[j]});
    };
  }

  // Louis's formula: what knowing the immune clusters would give, less the cost of not knowing.
  void add_complete_information(const Layout&, const Vector& v, const Evaluation& at,
                                Curvature& out, const Execution&) const override {
    out.diagonal = 4 * at.gradient;
    for (Index i = 0; i < table().rows(); ++i) {
      const Vector expected = split(i, v).expected;
      out.add_outer(-4 * table().frequency[i] * expected[kImmune] * expected[kExposed],
                    SparseVector{{kFailure, table().total[i] / std::sqrt(v[kFailure])},
                                 {kImmune, -1 / std::sqrt(v[kImmune])},
                                 {kExposed, 1 / std::sqrt(v[kExposed])}});
    }
  }

  double evaluation_seconds(const Layout&) const override { return 1e-7 * table().rows(); }
  double information_seconds(const Layout&) const override { return 2e-7 * table().rows(); }

 private:
  /// A row's log-probability, and the expected number of times that it uses each parameter.
  struct Split {
    double log;
    Vector expected;
  };

  Split split(Index i, const Vector& v) const {
    std::array<double, 2> x{};
    for (const Cell cell : table().row(i)) x.at(cell.column) = cell.count;
    const double exposed = v[kExposed] * std::pow(v[kSuccess], x[0]) * std::pow(v[kFailure], x[1]);
    const double whole = exposed + (x[0] == 0 ? v[kImmune] : 0);
    const double share = exposed / whole;
    return {std::log(whole), Vector{{share * x[0], share * x[1], 1 - share, share, 1}}};
  }
};

class ZeroInflatedBinomial final : public ModelKind {
 public:
  std::string_view name() const override { return "zero-inflated-binomial"; }
  std::span<const Field> fields() const override { return kFields; }
  bool is_mixture() const override { return false; }

  std::unique_ptr<Likelihood> likelihood(const Table& table) const override {
    return std::make_unique<InflatedLikelihood>(table);
  }

  ComponentSampler sampler(const Model& model) const override {
    return [v = model.parameters()](Index, std::int64_t trials, Rng& rng, std::int64_t* counts) {
      counts[0] = rng.uniform() < v[kImmune] ? 0 : rng.binomial(trials, v[kSuccess]);
      counts[1] = trials - counts[0];
    };
  }

  Spread spread(const Model& model, Index) const override {
    const Vector& v = model.parameters();
    const double success = v[kExposed] * v[kSuccess];
    return {Vector{{success, 1 - success}}, Vector::Zero(2), v[kImmune] * v[kExposed],
            Vector{{v[kSuccess], -v[kSuccess]}}};
  }

  Information information(const Model& model, const ClusterSizes& sizes, const InformationOptions&,
                          const Execution& execution) const override {
    return information_by_enumeration(model, sizes, execution);
  }

 private:
  static constexpr std::array kFields{Field{"probs"}, Field{"immune", FieldKind::fraction}};
};

}  // namespace

TEST_CASE("a new model gets sampling, fitting, standard errors, residuals and intervals") {
  const ZeroInflatedBinomial kind;
  const Model truth(kind, 1, 2, Vector{{0.3, 0.7, 0.25, 0.75, 1}});
  const Counts counts(truth.sample(IntVector::Constant(2000, 8)));
  const Fit own = fit(kind, counts);
  const Vector errors = standard_errors(own.information());
  CHECK(std::abs(own.model.parameters()[kImmune] - 0.25) < 4 * errors[kImmune]);

  // It is also the binomial mixture with one probability held at 0.
  const Vector& v = own.model.parameters();
  const BinomialMixture twin(Vector{{v[kSuccess], 0}}, Vector{{v[kExposed], v[kImmune]}});
  CHECK(own.loglik == Approx(twin.loglik(counts)).epsilon(1e-12));
  CHECK(twin.score(counts).col(0).sum() == Approx(0).scale(100));
  CHECK(errors[kImmune] == Approx(standard_errors(twin.information(counts.sizes()))[5]));
  CHECK(standard_errors(own.model.observed_information(counts))[kImmune] ==
        Approx(standard_errors(twin.observed_information(counts))[5]));

  CHECK(own.model.covariance(8).isApprox(twin.covariance(8)));
  CHECK(residuals(own.model, counts).isApprox(residuals(twin, counts)));
  const Classifier rule({own.model, twin}, Vector{{1, 3}});
  CHECK(rule.probabilities(counts).col(0).isConstant(0.25, 1e-9));

  const Intervals intervals = confidence_intervals(own);
  CHECK(intervals.high[kImmune] - intervals.low[kImmune] ==
        Approx(2 * 1.96 * errors[kImmune]).epsilon(0.01));
}
