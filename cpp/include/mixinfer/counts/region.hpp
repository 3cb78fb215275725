#pragma once

#include "mixinfer/counts/fit.hpp"

namespace mixinfer {

/// The Wald ellipsoid: each theta whose difference d from the estimate has d' I d at most
/// `threshold()`. An estimate on the boundary is held fixed, so the ellipsoid is flat there.
///
/// Its level is a large-sample one. Where components overlap and clusters are few, the models that
/// `test_model` does not reject keep their level far better.
class ConfidenceRegion {
 public:
  /// Throws `NotIdentified` as `Fit::information` does.
  ConfidenceRegion(const Fit& fit, double level = 0.95, const InformationOptions& options = {},
                   const Execution& execution = {});
  /// With an information at the estimate that is already at hand.
  ConfidenceRegion(const Fit& fit, Information information, double level = 0.95);

  /// I, at the estimate.
  const Information& information() const { return information_; }
  /// The chi-squared quantile on `Fit::n_parameters()` degrees of freedom.
  double threshold() const { return threshold_; }

  /// d' I d. The components of a model are matched first; a theta is taken as it is.
  double statistic(const Model& model) const;
  double statistic(const VectorView& theta) const;
  /// Whether `statistic` is at most `threshold`.
  bool contains(const Model& model) const { return statistic(model) <= threshold_; }

  /// In theta, less the parameters on the boundary.
  double log_volume(const Execution& execution = {}) const;

  /// A closed curve of `points` rows around two entries of theta. It is the shadow of the whole
  /// ellipsoid, or with `alone` the smaller ellipse that has the level for this pair alone.
  Matrix projection(Index first, Index second, Index points = 200, bool alone = false,
                    const Execution& execution = {}) const;

 private:
  double level_;
  Information information_;
  double threshold_;
};

}  // namespace mixinfer
