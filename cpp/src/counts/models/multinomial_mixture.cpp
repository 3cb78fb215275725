#include "mixinfer/counts/multinomial_mixture.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "counts/information/mixture.hpp"
#include "counts/information/outer_sum.hpp"
#include "counts/mixture_pass.hpp"
#include "counts/model_kind.hpp"
#include "counts/sampling.hpp"
#include "numeric/elementary.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

void set_to_log(const Vector& values, Vector& logs) {
  logs.resize(values.size());
  vectorized([from = values.data(), to = logs.data(), size = values.size()] {
    MIXINFER_SIMD
    for (Index i = 0; i < size; ++i) to[i] = simd::log(from[i]);
  });
}

/// The probabilities' part of a vector that follows the layout, with a row for each component.
template <class Parameters>
auto by_component(const Layout& layout, Parameters& parameters) {
  return Matrix::Map(parameters.data(), layout.components(), layout.categories());
}

class MultinomialLikelihood final : public Likelihood {
 public:
  explicit MultinomialLikelihood(const Table& table) : Likelihood(table), pass_(table) {}

  Matrix log_joint(const Layout& layout, const Vector& parameters,
                   const Execution& execution) const override {
    Vector logs;
    set_to_log(parameters, logs);
    return pass_.log_joint(by_component(layout, logs), layout.weights().of(logs), execution);
  }

  void evaluate(const Layout& layout, const Vector& parameters, Evaluation& out,
                const Execution& execution) const override {
    Vector& logs = out.gradient;
    Vector& expected = out.em;
    set_to_log(parameters, logs);
    expected.resize(layout.size());
    const double kernel =
        pass_.run(by_component(layout, logs), layout.weights().of(logs),
                  by_component(layout, expected), layout.weights().of(expected), execution);
    out.loglik = kernel + table().log_coefficient_sum;
    // A probability near 1 has a small logarithm, but its own rounding counts once for each trial.
    out.magnitude = table().log_coefficient_sum - kernel + table().column_totals.sum();
    out.gradient = expected.cwiseQuotient(parameters);
    out.metric.resize(layout.size());
    for (const Block& block : layout.blocks()) {
      block.of(out.metric).setConstant(4 * block.of(expected).sum() + kFloor);
    }
  }

  ComponentScore component_score(const Layout& layout, const Vector& parameters) const override {
    return [&](Index row, Index component, SparseVector& gradient) {
      gradient.clear();
      for (const Cell cell : table().row(row)) {
        const Index at = layout.probs(component).offset + cell.column;
        gradient.push_back({at, cell.count / parameters[at]});
      }
      const Index weight = layout.weights().offset + component;
      gradient.push_back({weight, 1 / parameters[weight]});
    };
  }

  void add_complete_information(const Layout& /*layout*/, const Vector& /*parameters*/,
                                const Evaluation& at, Curvature& out,
                                const Execution& /*execution*/) const override {
    out.diagonal = 4 * at.gradient;
  }

  // Each component's score is (x, 1) scaled entry by entry, so a pair of components needs only one
  // symmetric matrix of moments.
  void subtract_missing_information(const Layout& layout, const Vector& parameters, Curvature& out,
                                    const Execution& execution) const override {
    if (!out.is_dense()) {
      return Likelihood::subtract_missing_information(layout, parameters, out, execution);
    }
    Matrix memberships = log_joint(layout, parameters, execution);
    normalize_log_joint(memberships);
    const Vector scale = 2 * parameters.cwiseSqrt().cwiseInverse();
    SparseVector row;
    for (Index a = 0; a < layout.components(); ++a) {
      for (Index b = 0; b < a; ++b) {
        // A row adds its weight times x^2 / p to a diagonal of at least about its frequency.
        const double least = std::min(layout.probs(a).of(parameters).minCoeff(),
                                      layout.probs(b).of(parameters).minCoeff());
        const double negligible =
            kEpsilon * least / static_cast<double>(table().sizes.back().trials);
        OuterSum moments(layout.categories() + 1);
        for (Index i = 0; i < table().rows(); ++i) {
          if (i % 256 == 255) execution.checkpoint();
          const double both = memberships(i, a) * memberships(i, b);
          if (!(both > negligible)) continue;
          const auto cells = table().row(i);
          row.resize(cells.size() + 1);
          std::ranges::transform(cells, row.begin(), [](Cell cell) {
            return Entry{cell.column, static_cast<double>(cell.count)};
          });
          row.back() = {layout.categories(), 1};
          moments.add(table().frequency[i] * both, row);
        }
        subtract_pair(layout, a, b, moments.finish(), scale, out.dense);
      }
    }
  }

  double evaluation_seconds(const Layout& layout) const override {
    return pass_.seconds(layout.components());
  }

  double information_seconds(const Layout& layout) const override {
    const auto s = static_cast<double>(layout.components());
    const auto k = static_cast<double>(layout.categories());
    const auto rows = static_cast<double>(table().rows());
    const double used = static_cast<double>(table().cells.size()) / rows;
    return s * (s - 1) / 2 * (rows * (2e-9 + OuterSum::seconds(used, k)) + 4e-9 * k * k);
  }

 private:
  /// Subtracts the moments of u_a - u_b, where u is a component's score.
  static void subtract_pair(const Layout& layout, Index a, Index b, const Matrix& moments,
                            const Vector& scale, Matrix& out) {
    const Index k = layout.categories();
    for (const Index left : {a, b}) {
      for (const Index right : {a, b}) {
        const Index probs = layout.probs(right).offset;
        const Index weight = layout.weights().offset + right;
        for (Index i = 0; i <= k; ++i) {
          const Index row = i < k ? layout.probs(left).offset + i : layout.weights().offset + left;
          const double factor = left == right ? -scale[row] : scale[row];
          for (Index j = 0; j < k; ++j) {
            out(row, probs + j) += factor * moments(i, j) * scale[probs + j];
          }
          out(row, weight) += factor * moments(i, k) * scale[weight];
        }
      }
    }
  }

  MixturePass pass_;
};

class MultinomialMixtureKind final : public ModelKind {
 public:
  std::string_view name() const override { return "multinomial-mixture"; }
  bool is_mixture() const override { return true; }

  std::span<const Field> fields() const override {
    static constexpr std::array kFields{Field{"probs", FieldKind::categories}};
    return kFields;
  }

  std::unique_ptr<Likelihood> likelihood(const Table& table) const override {
    return std::make_unique<MultinomialLikelihood>(table);
  }

  ComponentSampler sampler(const Model& model) const override {
    std::vector<MultinomialSampler> samplers;
    samplers.reserve(model.components());
    for (Index l = 0; l < model.components(); ++l) samplers.emplace_back(model.probs().row(l));
    return [samplers = std::move(samplers)](Index component, std::int64_t trials, Rng& rng,
                                            std::int64_t* counts) {
      samplers[component](trials, rng, counts);
    };
  }

  Information information(const Model& model, const ClusterSizes& sizes,
                          const InformationOptions& options,
                          const Execution& execution) const override {
    return mixture_information(model, sizes, options, execution);
  }

  bool has_expected_information(const Model& model, const ClusterSizes& sizes) const override {
    return mixture_information_in_reach(model, sizes);
  }
};

Matrix successes_and_failures(const VectorView& probs) {
  Matrix both(probs.size(), 2);
  for (Index l = 0; l < probs.size(); ++l) {
    require(probs[l] >= 0 && probs[l] <= 1, "probs[", l, "] must lie between 0 and 1; got ",
            probs[l]);
    both.row(l) << probs[l], 1 - probs[l];
  }
  return both;
}

}  // namespace

MultinomialMixture::MultinomialMixture(const MatrixView& probs, const VectorView& weights)
    : Model(kind(), std::array{Matrix(probs)}, weights) {}

const ModelKind& MultinomialMixture::kind() {
  static const MultinomialMixtureKind kind;
  return kind;
}

BinomialMixture::BinomialMixture(const VectorView& probs, const VectorView& weights)
    : MultinomialMixture(successes_and_failures(probs), weights) {}

}  // namespace mixinfer
