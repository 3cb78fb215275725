#include <algorithm>

#include "counts/information/missing.hpp"
#include "counts/information/outer_sum.hpp"
#include "counts/mixture_pass.hpp"
#include "counts/models/dirichlet.hpp"
#include "counts/models/urn_features.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

constexpr double kSecondsPerFeature = 3e-9;

/// Sums over the factors of the counts, less those over the factors of the totals: of v, with the
/// first factors included, and of 1 - v.
struct Draws {
  /// The derivative in the logarithm of the precision. It is both `fresh` and `-copied`; this
  /// takes the one whose terms are smaller, and so is accurate near both rho = 0 and rho = 1.
  double slope() const { return mostly_copied ? fresh : -copied; }

  double fresh;
  double copied;
  bool mostly_copied;
};

/// For each component, what the features hold. The weights that the rows give them replace their
/// logarithms, so that a large table stays in the cache.
class Workspace {
 public:
  Workspace(ScratchPool& pool, Index components, Index features, Index categories)
      : components_(components),
        features_(features),
        loan_(std::make_shared<ScratchPool::Loan>(
            pool, 3 * components * (padded(features) + categories + 1))),
        terms_(loan_->data(), 3 * components, padded(features)),
        groups_(terms_.data() + terms_.size(), 3 * components, categories + 1) {}

  auto logs() { return terms_.topLeftCorner(components_, features_); }
  auto weights() { return logs(); }
  const double* fresh(Index l) const { return terms_.row(components_ + l).data(); }
  const double* copied(Index l) const { return terms_.row(2 * components_ + l).data(); }
  Triple<double> terms(Index l) { return rows_of(terms_, l); }
  Triple<double> sums(Index l) { return rows_of(groups_, l); }

 private:
  Triple<double> rows_of(Eigen::Map<Matrix>& matrix, Index l) const {
    return {&matrix(l, 0), &matrix(components_ + l, 0), &matrix(2 * components_ + l, 0)};
  }

  Index components_;
  Index features_;
  std::shared_ptr<ScratchPool::Loan> loan_;
  Eigen::Map<Matrix> terms_;
  Eigen::Map<Matrix> groups_;
};

/// The sum over the categories, less the entry of the totals that follows them.
double less_totals(const double* by_group, Index categories) {
  return Vector::Map(by_group, categories).sum() - by_group[categories];
}

/// Sets the metric from the totals' sums alone. Each category's expected information is blended
/// from its limits for a rare and for a common category. Returns that in the log precision.
double set_metric(const double* probs, Index categories, Dispersion dispersion, double clusters,
                  double fresh, double copied, double* metric) {
  const double all_fresh = clusters + fresh;
  const double trials = all_fresh + copied;
  const double common =
      std::min(all_fresh, soft_min(trials / dispersion.rest, clusters / dispersion.squared));
  const double rare_in_precision = soft_min(fresh, copied);
  const double root = soft_min(std::sqrt(2 * copied / dispersion.precision()), std::sqrt(clusters));
  const double common_in_precision = root * root / 2;
  const double c = dispersion.precision();
  return vectorized([&] {
    double in_precision = 0;
    MIXINFER_SIMD_SUM(in_precision)
    for (Index j = 0; j < categories; ++j) {
      const double p = probs[j];
      metric[j] = 4 * (common + soft_min(p * (all_fresh - common), 0.7 * clusters) / p) + kFloor;
      const double sparse_gain = 1 + 1 / (1 + 2.5 * c * p);
      in_precision += (1 - p) * std::min(p * rare_in_precision, sparse_gain * common_in_precision);
    }
    return in_precision;
  });
}

class DirichletLikelihood final : public Likelihood {
 public:
  explicit DirichletLikelihood(const Table& table)
      : Likelihood(table),
        features_(table),
        pass_(features_.rows()),
        occurrences_(Vector::Zero(features_.size())) {
    for (Index i = 0; i < table.rows(); ++i) {
      for (const Cell cell : features_.rows().row(i)) {
        occurrences_[cell.column] += table.frequency[i] * cell.count;
      }
      frequency_ += table.frequency[i];
    }
    for (const SizeClass& size : table.sizes) {
      const auto m = static_cast<double>(size.trials);
      magnitude_ += size.clusters * m * std::log(m);
    }
  }

  Matrix log_joint(const Layout& layout, const Vector& parameters,
                   const Execution& execution) const override {
    Workspace work = first_order(layout, parameters, execution);
    return pass_.log_joint(work.logs(), log_weights(layout, parameters), execution);
  }

  void evaluate(const Layout& layout, const Vector& parameters, Evaluation& out,
                const Execution& execution) const override {
    for (Vector* vector : {&out.gradient, &out.metric, &out.em}) vector->resize(layout.size());
    Workspace work = first_order(layout, parameters, execution);
    auto mass = layout.weights().of(out.em);
    const double kernel = weigh(layout, parameters, work, mass, execution);
    out.loglik = kernel + table().log_coefficient_sum;
    out.magnitude = magnitude_ + std::abs(kernel);
    layout.weights().of(out.gradient) = mass.cwiseQuotient(layout.weights().of(parameters));
    layout.weights().of(out.metric).setConstant(4 * frequency_);
    for_each_component(layout, execution,
                       [&](Index l) { finish_component(layout, parameters, l, work, out); });
  }

  ComponentScore component_score(const Layout& layout, const Vector& parameters) const override {
    return [&, work = first_order(layout, parameters, {.threads = 1}, &UrnFeatures::first_order)](
               Index row, Index l, SparseVector& gradient) {
      gradient.clear();
      if (const auto cells = table().row(row); !cells.empty()) {
        const auto pairs = features_.rows().row(row);
        const double fresh = work.fresh(l)[pairs[cells.size()].column];
        const double copied = work.copied(l)[pairs[cells.size()].column];
        Draws draws{static_cast<double>(cells.size() - 1) - fresh, -copied, fresh < copied};
        for (std::size_t c = 0; c < cells.size(); ++c) {
          const Index at = layout.probs(l).offset + cells[c].column;
          gradient.push_back({at, (1 + work.fresh(l)[pairs[c].column]) / parameters[at]});
          draws.fresh += work.fresh(l)[pairs[c].column];
          draws.copied += work.copied(l)[pairs[c].column];
        }
        const Index rho = rho_block(layout, l).offset;
        gradient.push_back({rho, -draws.slope() / parameters[rho]});
        gradient.push_back({rho + 1, draws.slope() / parameters[rho + 1]});
      }
      const Index weight = layout.weights().offset + l;
      gradient.push_back({weight, 1 / parameters[weight]});
    };
  }

  void add_complete_information(const Layout& layout, const Vector& parameters,
                                const Evaluation& at, Curvature& out,
                                const Execution& execution) const override {
    Workspace work = first_order(layout, parameters, execution);
    Vector mass(layout.components());
    weigh(layout, parameters, work, mass, execution);
    out.diagonal = 4 * at.gradient;
    for (Index l = 0; l < layout.components(); ++l) {
      execution.checkpoint();
      add_component_information(layout, parameters, l, at, work, out);
    }
  }

  void subtract_missing_information(const Layout& layout, const Vector& parameters, Curvature& out,
                                    const Execution& execution) const override {
    if (!out.is_dense()) {
      return Likelihood::subtract_missing_information(layout, parameters, out, execution);
    }
    subtract_dense_missing_information(*this, layout, parameters, out, execution);
  }

  double evaluation_seconds(const Layout& layout) const override {
    return terms_seconds(layout) +
           (layout.components() > 1 ? pass_.seconds(layout.components()) : 0);
  }

  double information_seconds(const Layout& layout) const override {
    const auto s = static_cast<double>(layout.components());
    const auto k = static_cast<double>(layout.categories());
    const auto rows = static_cast<double>(table().rows());
    const double used = static_cast<double>(features_.rows().cells.size()) / rows;
    const double missing =
        s * (10e-9 * used + OuterSum::seconds(used, k)) + OuterSum::seconds(s * used, s * k);
    return 3 * evaluation_seconds(layout) + 2e-9 * s * s * k * k + (s > 1 ? rows * missing : 0);
  }

  Vector first_guess(const Layout& layout, const Execution& execution) const override {
    return scan_rho(*this, layout, 1, execution);
  }

 private:
  static Vector log_weights(const Layout& layout, const Vector& parameters) {
    return layout.weights().of(parameters).unaryExpr([](double w) { return std::log(w); });
  }

  double terms_seconds(const Layout& layout) const {
    const Index each = 100 + features_.size() + 2 * layout.categories();
    return kSecondsPerFeature * static_cast<double>(layout.components() * each);
  }

  template <class Body>
  void for_each_component(const Layout& layout, const Execution& execution,
                          const Body& body) const {
    if (layout.components() == 1) return body(0);
    parallel_for({.tasks = layout.components(), .seconds = terms_seconds(layout) / 2}, execution,
                 [&](Index l, const Execution& /*inner*/) { body(l); });
  }

  Workspace first_order(const Layout& layout, const Vector& parameters, const Execution& execution,
                        decltype(&UrnFeatures::log_terms) fill = &UrnFeatures::log_terms) const {
    Workspace work(workspaces_, layout.components(), features_.size(), layout.categories());
    for_each_component(layout, execution, [&](Index l) {
      (features_.*fill)(&parameters[layout.probs(l).offset], {layout, parameters, l},
                        work.terms(l));
    });
    return work;
  }

  /// The E-step, which returns the log-likelihood without its coefficients. One component has every
  /// row, so it needs no pass over them.
  double weigh(const Layout& layout, const Vector& parameters, Workspace& work,
               Eigen::Ref<Vector> mass, const Execution& execution) const {
    if (layout.components() > 1) {
      return pass_.run(work.logs(), log_weights(layout, parameters), work.weights(), mass,
                       execution);
    }
    const double kernel = work.logs().row(0).dot(occurrences_);
    work.weights().row(0) = occurrences_;
    mass[0] = frequency_;
    return kernel;
  }

  void finish_component(const Layout& layout, const Vector& parameters, Index l, Workspace& work,
                        Evaluation& out) const {
    const Index k = layout.categories();
    const auto [seen, fresh, copied] = work.sums(l);
    const Block& probs = layout.probs(l);
    const Dispersion dispersion(layout, parameters, l);
    const double* weights = work.weights().row(l).data();
    features_.first_order_sums(&parameters[probs.offset], dispersion, weights, work.fresh(l),
                               work.copied(l), work.sums(l));
    // Given which draws were fresh, the probabilities are those of a multinomial.
    probs.of(out.em) = Vector::Map(seen, k) + Vector::Map(fresh, k);
    probs.of(out.gradient) = probs.of(out.em).cwiseQuotient(probs.of(parameters));

    const double slope = Draws{weights[features_.spread()] + less_totals(fresh, k),
                               less_totals(copied, k), fresh[k] < copied[k]}
                             .slope();
    const double information = set_metric(&parameters[probs.offset], k, dispersion, seen[k],
                                          fresh[k], copied[k], &out.metric[probs.offset]);
    const Block& rho = rho_block(layout, l);
    rho.of(out.gradient) << -slope / dispersion.squared, slope / dispersion.rest;
    rho.of(out.metric)
        .setConstant(4 * information / (dispersion.squared * dispersion.rest) + kFloor);
    // EM's own step in rho crawls when clusters are large, so this is one of scoring.
    rho.of(out.em) << dispersion.squared,
        dispersion.rest * std::exp(scoring_step(slope, information));
  }

  void add_component_information(const Layout& layout, const Vector& parameters, Index l,
                                 const Evaluation& at, Workspace& work, Curvature& out) const {
    const Index k = layout.categories();
    const Block& probs = layout.probs(l);
    const Block& rho = rho_block(layout, l);
    const Dispersion dispersion(layout, parameters, l);
    const double* weights = work.weights().row(l).data();
    const Triple<double> sums = work.sums(l);
    features_.first_order_sums(&parameters[probs.offset], dispersion, weights, work.fresh(l),
                               work.copied(l), sums);
    const Vector seen = Vector::Map(sums[0], k);

    features_.second_order_sums(&parameters[probs.offset], dispersion, weights, sums);
    const auto [fresh, mixed, copied] = sums;
    probs.of(out.diagonal) = 4 * (seen + Vector::Map(fresh, k)).cwiseQuotient(probs.of(parameters));

    // As for the slope, two equal forms of the second derivative suit the two ends of rho.
    const double slope = at.gradient[rho.offset + 1] * dispersion.rest;
    const double bend =
        fresh[k] < copied[k]
            ? weights[features_.spread()] + less_totals(fresh, k) - 2 * dispersion.rest * slope
            : less_totals(copied, k) + 2 * dispersion.squared * slope;
    const double both = dispersion.squared * dispersion.rest;
    const Vector cross = Vector::Map(mixed, k).cwiseQuotient(probs.of(parameters).cwiseSqrt());
    add_rho_information(layout, parameters, l,
                        {.cross = 4 / std::sqrt(both) * cross,
                         .own = 4 * bend / both,
                         .scale = at.metric[rho.offset]},
                        out);
  }

  UrnFeatures features_;
  MixturePass pass_;
  mutable ScratchPool workspaces_;
  /// Of each feature, over all rows.
  Vector occurrences_;
  double frequency_ = 0;
  double magnitude_ = 0;
};

}  // namespace

std::unique_ptr<Likelihood> dirichlet_likelihood(const Table& table) {
  return std::make_unique<DirichletLikelihood>(table);
}

}  // namespace mixinfer
