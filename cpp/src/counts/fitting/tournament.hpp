#pragma once

#include <memory>
#include <vector>

#include "counts/fitting/starts.hpp"

namespace mixinfer {

/// Looks for the highest maximum of one surface. Batches of climbs start afresh or next to one of
/// the best maxima so far, until the best is clear, or keeps being found, or stops improving.
class Tournament {
 public:
  /// `copies` has the fit of one component in each place. `effort` scales every stopping rule,
  /// and `persistence` those for a leader that is not clear.
  Tournament(const Surface& surface, Vector copies, std::uint64_t seed, double effort,
             double persistence);

  /// Climbs from given starts, such as the finalists of a sample of the rows.
  void enter(const std::vector<Vector>& starts);
  /// Plays on until the search is over.
  void play();
  /// Tries only a few moves from a leader that was clear on a sample, unless one of them succeeds.
  void confirm();

  /// Whether the leader needs every component and has no close rival.
  bool is_clear() const;
  /// The leader and its close rivals, best first.
  std::vector<Vector> finalists() const;

 private:
  struct Summit {
    Vector parameters;
    double loglik = -kInfinity;
    /// How many fresh starts ended here.
    double hits = 0;
    /// The modelled time of the climb.
    double seconds = 0;
    std::unique_ptr<Neighbourhood> near = nullptr;
  };

  void play_batch(Index fresh, Index moves);
  Summit attempt(const Summit* parent, Rng& rng, const Execution& execution) const;
  Summit climb(const Vector& start, double rival, const Execution& execution) const;
  void record(Summit summit);
  bool is_over() const;
  double rivalry_margin() const;

  const Surface& surface_;
  const Vector copies_;
  const AliasTable any_row_;
  const std::uint64_t seed_;
  const double effort_;
  const double persistence_;

  /// The best distinct maxima, in falling order.
  std::vector<Summit> elite_;
  /// What the leader loses by its cheapest merger of two components.
  double merger_loss_ = 0;
  Index attempts_ = 0;
  double seconds_ = 0;
  /// Since the leader last changed.
  double failures_ = 0;
};

}  // namespace mixinfer
