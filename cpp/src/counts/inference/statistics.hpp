#pragma once

#include <optional>

#include "mixinfer/counts/hypotheses.hpp"

namespace mixinfer {

/// The entries of theta, less those of the categories that no component can give.
Index tested_dimensions(const Model& null);
/// The directions in which the parameters that are not 0 can move.
Index free_dimensions(const Model& model);

void require_at_estimate(const Information& information, const Fit& fit);

struct ExpectedInformation {
  Information information;
  /// How many clusters were simulated to find it; 0 where none were.
  double drawn = 0;
};

/// For any model: where it has no quick exact route, the observed information of its population.
ExpectedInformation expected_information(const Model& model, const ClusterSizes& sizes,
                                         const Execution& execution);

/// One statistic against one model, set up for many fits to clusters of the same sizes.
class NullTest {
 public:
  NullTest(Statistic statistic, Model null, const ClusterSizes& sizes, const Execution& execution);

  const Model& null() const { return null_; }
  Index degrees() const { return degrees_; }
  double drawn() const { return at_null_ ? at_null_->drawn : 0; }
  double p_value(double statistic) const;

  /// The components of `fit` must be matched to the null's. A Wald statistic is NaN where one of
  /// them has weight 0, and infinite where the null differs from an estimate on the boundary.
  double operator()(const Fit& fit, const Execution& execution) const;

 private:
  double wald(const Fit& fit, const Execution& execution) const;
  double score(const Counts& counts, const Execution& execution) const;

  Statistic statistic_;
  Model null_;
  Vector theta_;
  Index degrees_;
  /// For the score test.
  std::optional<ExpectedInformation> at_null_;
};

}  // namespace mixinfer
