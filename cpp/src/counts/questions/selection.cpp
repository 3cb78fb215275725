#include "mixinfer/counts/selection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "counts/model_kind.hpp"
#include "counts/questions/criteria.hpp"
#include "counts/questions/folds.hpp"
#include "counts/questions/nesting.hpp"
#include "counts/questions/simulated_tail.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr double kTie = 1e-6;
/// A difference of BIC that Kass and Raftery (1995) call very strong evidence.
constexpr double kClearDifference = 10;

/// The fits of one kind of model, with rising numbers of components.
struct Series {
  const ModelKind* kind = nullptr;
  /// What stands for one component: the Dirichlet-multinomial for its mixture, if both are wanted.
  const ModelKind* single = kind;
  std::vector<Candidate> fits = {};
  bool growing = true;
};

bool has_rho(const ModelKind* kind) {
  return std::ranges::count(kind->fields(), "rho", &Field::name) > 0;
}

/// With a few large clusters, BIC would give each its own component rather than see their spread.
Index most_components_tried(const Counts& counts) {
  constexpr double kClustersEach = 3;
  const double supported = std::floor(Folds::cards(counts.table()) / kClustersEach);
  return static_cast<Index>(std::clamp(supported, 3.0, double{kMostComponentsTried}));
}

void check(const SelectOptions& options) {
  require_folds(options.folds);
  require(options.alpha > 0 && options.alpha < 1,
          "alpha must lie between 0 and 1, such as 0.05; got ", options.alpha);
  const Index replications = replications_for(options.replications, kInfinity, 0);
  require(options.criterion != Criterion::bootstrap ||
              options.alpha * static_cast<double>(options.replications + 1) >= 1,
          replications, " replications are too few for a test at alpha = ", options.alpha,
          " ever to reject");
}

std::vector<Series> series_of(const SelectOptions& options, bool starts_at_one) {
  const ModelKind* dirichlet = &model_kind("dirichlet-multinomial");
  const ModelKind* dirichlet_mixture = &model_kind("dirichlet-multinomial-mixture");
  std::vector<const ModelKind*> kinds = options.kinds;
  if (kinds.empty()) {
    kinds = {&model_kind("multinomial-mixture"), dirichlet, dirichlet_mixture,
             &model_kind("random-clumped")};
  }
  const bool joined = starts_at_one && std::ranges::count(kinds, dirichlet) > 0 &&
                      std::ranges::count(kinds, dirichlet_mixture) > 0;
  std::vector<Series> all;
  for (const ModelKind* kind : kinds) {
    require(kind != nullptr, "kinds must not hold a null pointer");
    const Series series = joined && (kind == dirichlet || kind == dirichlet_mixture)
                              ? Series{.kind = dirichlet_mixture, .single = dirichlet}
                              : Series{.kind = kind};
    if (std::ranges::count(all, series.kind, &Series::kind) == 0) all.push_back(series);
  }
  return all;
}

bool beats(const Candidate& a, const Candidate& b) {
  return a.charged_score() < b.charged_score() - kTie;
}

bool passes_full_check(const Fit& fit, const Execution& execution) {
  try {
    return fit.identified(execution);
  } catch (const LimitExceeded&) {
    return true;  // too large to factor, and the quick checks found nothing
  }
}

class Comparison {
 public:
  Comparison(const Counts& counts, const SelectOptions& options, const Execution& execution)
      : counts_(counts), options_(options), execution_{.threads = execution.threads} {
    if (!execution.monitor) return;
    execution_.monitor = [this, &execution](const Progress& /*nested*/) {
      return execution.monitor({"models fitted", fitted_});
    };
  }

  Selection run() {
    std::vector<Index> sizes = options_.components;
    if (sizes.empty()) {
      sizes.resize(most_components_tried(counts_));
      std::iota(sizes.begin(), sizes.end(), 1);
    }
    std::ranges::sort(sizes);
    sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
    all_ = series_of(options_, sizes.front() == 1);

    // Whatever is nested in a model is fitted before it.
    std::vector<Series*> order;
    order.reserve(all_.size());
    for (Series& series : all_) order.push_back(&series);
    std::ranges::stable_sort(order, {},
                             [](Series* series) { return series->kind->fields().size(); });
    // A model that is no mixture joins a comparison of mixtures whatever their sizes.
    const auto mixture =
        std::ranges::find_if(all_, [](const Series& series) { return series.kind->is_mixture(); });
    const ModelKind& roomiest = *(mixture == all_.end() ? all_.front() : *mixture).kind;
    require_components(roomiest, sizes.front());
    if (roomiest.is_mixture()) require_components(roomiest, sizes.back());
    if (sizes.front() > 1) sizes.insert(sizes.begin(), 0);
    for (const Index size : sizes) {
      for (Series* series : order) {
        const bool wanted = series->kind->is_mixture() ? size > 0 : size <= 1;
        if (wanted && series->growing) extend(*series, std::max<Index>(size, 1));
      }
      if (!options_.components.empty()) continue;
      for (Series& series : all_) series.growing = series.growing && may_yet_win(series);
    }
    return conclude();
  }

 private:
  Candidate candidate(const ModelKind& kind, Index components) {
    Candidate made{fit(kind, counts_,
                       {.components = components, .seed = options_.seed, .effort = options_.effort},
                       execution_)};
    for (const Series& series : all_) {
      for (const Candidate& other : series.fits) {
        if (other.fit.loglik <= made.fit.loglik) continue;
        const std::optional<Model> start = embedded(other.fit.model, made.fit.model);
        if (!start) continue;
        Fit climbed = fit(kind, counts_, {.start = start}, execution_);
        if (climbed.loglik > made.fit.loglik) made.fit = std::move(climbed);
        // What is left is rounding.
        made.fit.loglik = std::max(made.fit.loglik, other.fit.loglik);
      }
    }
    made.identified = made.fit.model.weights().minCoeff() > 0;
    made.score = score_of(made.fit, options_, execution_);
    if (const Fit* whole = single_dirichlet()) {
      made.surcharge = surcharge_of(made.fit, *whole, options_.criterion, execution_);
    }
    ++fitted_;
    return made;
  }

  const Fit* single_dirichlet() const {
    for (const Series& series : all_) {
      if (series.fits.empty()) continue;
      const Fit& first = series.fits.front().fit;
      if (first.model.name().starts_with("dirichlet") && first.model.components() == 1)
        return &first;
    }
    return nullptr;
  }

  void extend(Series& series, Index components) {
    Candidate next = candidate(components == 1 ? *series.single : *series.kind, components);
    if (!series.fits.empty()) {
      const Candidate& last = series.fits.back();
      if (next.fit.loglik < last.fit.loglik + kTie) next.identified = false;
      if (options_.criterion == Criterion::bootstrap && is_supported(series, last)) {
        next.p_value = bootstrap_p_value(last.fit, next.fit, options_, execution_);
      }
    }
    series.fits.push_back(std::move(next));
  }

  /// Whether the bootstrap tests, if any, rejected every smaller mixture.
  bool is_supported(const Series& series, const Candidate& member) const {
    return options_.criterion != Criterion::bootstrap || &member == &series.fits.front() ||
           member.p_value <= options_.alpha;
  }

  Candidate* best_of(Series& series) const {
    Candidate* best = nullptr;
    for (Candidate& member : series.fits) {
      if (!member.identified || !is_supported(series, member)) continue;
      if (best == nullptr || options_.criterion == Criterion::bootstrap || beats(member, *best)) {
        best = &member;
      }
    }
    return best;
  }

  Candidate* leader() {
    Candidate* best = nullptr;
    for (Series& series : all_) {
      Candidate* own = best_of(series);
      if (own != nullptr && (best == nullptr || beats(*own, *best))) best = own;
    }
    return best;
  }

  bool may_yet_win(Series& series) {
    const Index size = std::ssize(series.fits);
    if (size < 2) return true;
    const Candidate& last = series.fits.back();
    const Candidate& before = series.fits[size - 2];
    if (!last.identified || !is_supported(series, last)) return false;

    const Candidate* own_best = best_of(series);
    const auto added = static_cast<double>(last.fit.n_parameters() - before.fit.n_parameters());
    const double margin = std::max(kClearDifference, added) / scale_to_deviance(options_.criterion);
    const double score = last.charged_score();
    const bool turned = own_best < &before || score - own_best->charged_score() > margin;
    // Each component gains less than the one before, as a rule.
    const auto steps_left = static_cast<double>(most_components_tried(counts_) - size);
    const double most_to_gain = steps_left * std::max(before.charged_score() - score, 0.0);
    const bool outrun = score - most_to_gain - leader()->charged_score() > margin;
    return !turned && !outrun;
  }

  Selection conclude() {
    Candidate* best = leader();
    for (; best != nullptr && !passes_full_check(best->fit, execution_); best = leader()) {
      best->identified = false;
    }
    require<NotIdentified>(best != nullptr,
                           "these data identify none of the models that were compared; try fewer "
                           "components, or a model without overdispersion");
    Selection selection;
    if (std::ranges::none_of(all_, has_rho, &Series::kind)) {
      Candidate beside = candidate(model_kind("dirichlet-multinomial"), 1);
      const bool split = best->fit.model.components() > 1 && beside.fit.model.rho()[0] > 0;
      if (split || beside.score < best->score) selection.beside = std::move(beside);
    }
    for (Series& series : all_) {
      for (Candidate& member : series.fits) {
        if (&member == best) selection.best = std::ssize(selection.candidates);
        selection.candidates.push_back(std::move(member));
      }
    }
    return selection;
  }

  const Counts& counts_;
  const SelectOptions& options_;
  Execution execution_;
  std::vector<Series> all_;
  double fitted_ = 0;
};

}  // namespace

Selection select(const Counts& counts, const SelectOptions& options, const Execution& execution) {
  check(options);
  if (options.criterion == Criterion::bootstrap) require_whole_frequencies(counts);
  return Comparison(counts, options, execution).run();
}

}  // namespace mixinfer
