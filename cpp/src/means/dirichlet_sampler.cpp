// A Dirichlet process is a normalised gamma process, whose jumps J form a Poisson process with
// intensity exp(-J) in (log J, place). The chain moves, adds and removes jumps against the
// mixture's own likelihood, so it does not slow down with the sample's size as one on allocations
// would.
#include <cmath>

#include "means/samplers.hpp"
#include "numeric/chains.hpp"
#include "numeric/elementary.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

/// The jumps' total is independent of their shares, so the target may carry any power of it. This
/// one holds it near 5, which makes the least jump a fixed share.
constexpr double kTotalPower = 4;
/// The jumps left out would together explain about this many observations.
constexpr double kLeastExpectedCount = 1e-3;
constexpr double kLargestBirth = 10;

struct Jump {
  double size = 0;
  /// On the variance-stabilising scale.
  double place = 0;
  double mean = 0;
  Band band;
  std::vector<double> likelihood;
};

class Chain {
 public:
  Chain(const Analysis& analysis, const MixingDistribution& start, Rng rng)
      : likelihood_(analysis.profiler->likelihood()),
        exposure_(analysis.survey.mean_exposure),
        observations_(analysis.survey.observations),
        places_{place_of(likelihood_.support().low), place_of(likelihood_.support().high)},
        least_(kLeastExpectedCount * (kTotalPower + 1) / observations_),
        births_(8 + start.means.size()),
        rng_(rng),
        density_(likelihood_.rows().padded_size()),
        change_(density_.size()) {
    for (Index k = 0; k < start.means.size(); ++k) {
      Jump& jump = jumps_.emplace_back();
      jump.size = std::max(2 * least_, (kTotalPower + 1) * start.weights[k]);
      // Rounding on the scale must not cost a row its only support.
      put(jump, place_of(start.means[k]), start.means[k]);
    }
    // No move could leave a start that makes a row impossible, as a very wide interval's end can.
    refresh();
    for (Index row = 0; row < likelihood_.rows().size(); ++row) {
      if (density_[row] > 0) continue;
      Jump& jump = jumps_.emplace_back();
      jump.size = 2 * least_;
      put(jump, place_of(likelihood_.best_mean(row)), likelihood_.best_mean(row));
      accumulate(jump, jump.size, density_);
    }
  }

  /// One pass over the jumps; returns the mixture's mean.
  double sweep() {
    refresh();
    for (Jump& jump : jumps_) {
      resize(jump);
      move(jump);
    }
    for (Index attempt = 0; attempt < births_; ++attempt) rng_.uniform() < 0.5 ? add() : remove();
    const double origin = jumps_.front().mean;
    double moment = 0;
    for (const Jump& jump : jumps_) moment += jump.size * (jump.mean - origin);
    return origin + moment / total_;
  }

 private:
  double place_of(double mean) const { return likelihood_.family().to_scale(mean, exposure_); }
  double random_place() { return places_.low + rng_.uniform() * (places_.high - places_.low); }
  double birth_range() const { return std::log(kLargestBirth / least_); }
  /// A step of about this size, spread widely since the best one is unknown.
  double random_step(double size) { return size * (rng_.uniform() - 0.5) * (1 << rng_.below(4)); }

  void put(Jump& jump, double place, double mean) const {
    jump.place = place;
    jump.mean = mean;
    jump.band = likelihood_.band(mean);
    jump.likelihood.resize(jump.band.size());
    likelihood_.evaluate(mean, jump.band, jump.likelihood.data());
  }
  void put(Jump& jump, double place) const {
    const auto [low, high] = likelihood_.support();
    put(jump, place, std::clamp(likelihood_.family().from_scale(place, exposure_), low, high));
  }

  static void accumulate(const Jump& jump, double size, Vector& out) {
    out.segment(jump.band.first, jump.band.size()) +=
        size * Vector::Map(jump.likelihood.data(), jump.band.size());
  }

  /// Clears the rounding that updates leave.
  void refresh() {
    density_.setZero();
    total_ = 0;
    for (const Jump& jump : jumps_) {
      accumulate(jump, jump.size, density_);
      total_ += jump.size;
    }
  }

  /// Metropolis' test of adding `change_` to the density on `band`, and `growth` to the total.
  bool accept(Band band, double growth, double log_odds) {
    const double* counts = likelihood_.rows().counts().data();
    const double gain = vectorized([=, change = change_.data(), density = density_.data()] {
      double sum = 0;
      double starved = 0;
      MIXINFER_SIMD_SUM(sum, starved)
      for (Index i = band.first; i < band.last; ++i) {
        const double ratio = change[i] / density[i];
        sum += counts[i] * simd::log1p(ratio);
        // What is left of a density after so great a fall is only rounding.
        starved += ratio > -1 + 1e-12 ? 0.0 : 1.0;
      }
      return starved > 0 ? -kInfinity : sum;
    });
    const double prior = -growth - (observations_ - kTotalPower) * std::log1p(growth / total_);
    if (!(gain + prior + log_odds > -rng_.exponential())) return false;
    density_.segment(band.first, band.size()) += change_.segment(band.first, band.size());
    total_ += growth;
    return true;
  }

  bool accept_growth(const Jump& jump, double growth, double log_odds) {
    change_.segment(jump.band.first, jump.band.size()).setZero();
    accumulate(jump, growth, change_);
    return accept(jump.band, growth, log_odds);
  }

  void resize(Jump& jump) {
    const double rest = total_ - jump.size;
    const auto reach = [&](double size) {
      return 1 / std::sqrt(0.1 + observations_ * size * rest / ((size + rest) * (size + rest)));
    };
    const double width = (2 << rng_.below(3)) * reach(jump.size);
    const double step = width * (2 * rng_.uniform() - 1);
    const double size = jump.size * std::exp(step);
    // The step back is drawn from a width that depends on the new size.
    const double narrowing = reach(size) / reach(jump.size);
    if (size < least_ || std::abs(step) > width * narrowing) return;
    if (accept_growth(jump, size - jump.size, -std::log(narrowing))) jump.size = size;
  }

  void move(Jump& jump) {
    const double reach = 3 / std::sqrt(observations_ * jump.size / total_);
    const bool anywhere = reach > places_.high - places_.low || rng_.uniform() < 0.1;
    const double place = anywhere ? random_place() : jump.place + random_step(reach);
    if (place < places_.low || place > places_.high) return;
    put(proposal_, place);
    proposal_.size = jump.size;
    const Band both{std::min(jump.band.first, proposal_.band.first),
                    std::max(jump.band.last, proposal_.band.last)};
    change_.segment(both.first, both.size()).setZero();
    accumulate(jump, -jump.size, change_);
    accumulate(proposal_, jump.size, change_);
    if (accept(both, 0, 0)) std::swap(jump, proposal_);
  }

  void add() {
    proposal_.size = least_ * std::exp(rng_.uniform() * birth_range());
    put(proposal_, random_place());
    const double odds = birth_range() / static_cast<double>(jumps_.size() + 1);
    if (accept_growth(proposal_, proposal_.size, std::log(odds))) {
      jumps_.push_back(proposal_);
      // A random order keeps the sweep's order from depending on the jumps' ages.
      std::swap(jumps_.back(), jumps_[rng_.below(std::ssize(jumps_))]);
    }
  }

  void remove() {
    Jump& jump = jumps_[rng_.below(std::ssize(jumps_))];
    if (jumps_.size() == 1 || jump.size > kLargestBirth) return;
    const double odds = static_cast<double>(jumps_.size()) / birth_range();
    if (accept_growth(jump, -jump.size, std::log(odds))) {
      std::swap(jump, jumps_.back());
      jumps_.pop_back();
    }
  }

  const RowLikelihood& likelihood_;
  double exposure_;
  double observations_;
  Interval places_;
  double least_;
  Index births_;
  Rng rng_;
  std::vector<Jump> jumps_;
  Jump proposal_;
  double total_ = 0;
  Vector density_, change_;
};

}  // namespace

// Four chains start at the estimate and at both ends of the profile interval. They grow until they
// agree and are long enough, and their first fifth is dropped.
MeanPosterior sample_dirichlet(const Analysis& analysis, const PosteriorOptions& options,
                               const Execution& execution) {
  constexpr Index kChains = 4;
  constexpr double kMostSweepsForADraw = 1000;
  const std::array starts{&analysis.answer.mixing, &analysis.answer.mixing,
                          &analysis.ends[0].mixing, &analysis.ends[1].mixing};
  std::vector<Chain> chains;
  chains.reserve(kChains);
  for (Index c = 0; c < kChains; ++c)
    chains.emplace_back(analysis, *starts[c], Rng(options.seed, c));

  std::array<std::vector<double>, kChains> traces;
  const double wanted = options.effective_size;
  for (Index length = std::max<Index>(500, static_cast<Index>(wanted / 2));;) {
    parallel_for({kChains, "sampling the posterior"}, execution,
                 [&](Index c, const Execution& inner) {
                   while (std::ssize(traces[c]) < length) {
                     inner.checkpoint();
                     traces[c].push_back(chains[c].sweep());
                   }
                 });
    // Thinning to a few draws for each independent one loses little.
    const Index usable = length - length / 5;
    const Index stride =
        std::max<Index>(1, usable / std::max<Index>(500, static_cast<Index>(wanted)));
    Matrix kept(kChains, usable / stride);
    for (Index c = 0; c < kChains; ++c) {
      for (Index k = 0; k < kept.cols(); ++k) kept(c, k) = traces[c][length - 1 - k * stride];
    }
    const auto [effective_size, rhat] = diagnose_chains(kept);
    if (effective_size >= wanted && rhat < 1.01) {
      return {.draws = Vector::Map(kept.data(), kept.size()),
              .effective_size = effective_size,
              .rhat = rhat,
              .support = analysis.profiler->likelihood().support()};
    }
    require<NotConverged>(kChains * length < kMostSweepsForADraw * std::max(wanted, 1000.0),
                          "the posterior's chains did not mix: ", kChains * length,
                          " sweeps gave an effective sample size of ", std::floor(effective_size));
    length = static_cast<Index>(length * std::clamp(1.15 * wanted / effective_size, 1.25, 4.0));
  }
}

}  // namespace mixinfer
