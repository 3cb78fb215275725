#pragma once

#include <memory>
#include <vector>

#include "counts/fitting/starts.hpp"

namespace mixinfer {

struct Finalist {
  Vector parameters;
  /// How many fresh starts ended here.
  double hits = 0;
  /// The log-likelihood along the first climb that did.
  std::vector<double> trace = {};
};

/// Looks for the highest maximum of one surface. Batches of climbs start afresh or next to one of
/// the best maxima so far, until the best is clear, or keeps being found, or stops improving.
class Tournament {
 public:
  struct Rules {
    std::uint64_t seed = 0;
    /// Scales every stopping rule.
    double effort = 1;
    /// On a sample of the rows it gives up early on a rugged surface, since more rows help more.
    bool on_sample = false;
  };

  /// `copies` has the fit of one component in each place.
  Tournament(const ModelKind& kind, const Surface& surface, Vector copies, const Rules& rules);

  /// Climbs from the finalists of a smaller sample, which keep their hits.
  void enter(const std::vector<Finalist>& finalists);
  void play();

  /// Whether the leader needs every component and has no close rival.
  bool is_clear() const;
  /// What the leader loses by its cheapest merger of two components.
  double merger_loss() const { return merger_loss_; }
  bool leader_has_thin_cells() const { return thin_; }
  /// The leader and its close rivals, best first.
  std::vector<Finalist> finalists() const;

 private:
  struct Summit : Finalist {
    double loglik = -kInfinity;
    /// The modelled time of the climb.
    double seconds = 0;
    std::unique_ptr<Neighbourhood> near = nullptr;
  };

  struct Batch {
    Index fresh = 0;
    Index moves = 0;
    Index shakes = 0;
  };

  void play_batch(const Batch& batch);
  Summit attempt(const Summit* parent, bool shake, Rng& rng, const Execution& execution) const;
  Summit climb(const Vector& start, double rival, const Execution& execution) const;
  const Summit* summit_just_above(const Point& point) const;
  void record(Summit summit);
  bool is_over() const;
  bool needs_shaking() const;
  bool has_strong_groups(double loglik) const;
  bool skips_repartition() const;
  double gain_from_noise() const;
  double rivalry_margin() const;

  const ModelKind& kind_;
  const Surface& surface_;
  const Vector copies_;
  const AliasTable any_row_;
  const Rules rules_;

  /// The best distinct maxima, in falling order.
  std::vector<Summit> elite_;
  double merger_loss_ = 0;
  bool thin_ = false;
  Index attempts_ = 0;
  double seconds_ = 0;
  /// Attempts since the leader last changed, and since it last gained more than noise could.
  double failures_ = 0;
  double since_leap_ = 0;
  double failed_shakes_ = 0;
  /// Attempts to come that skip `repartition`, and so do not count as failures.
  Index quick_attempts_ = 0;
};

}  // namespace mixinfer
