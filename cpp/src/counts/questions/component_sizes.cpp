#include "counts/questions/component_sizes.hpp"

#include "counts/table.hpp"

namespace mixinfer {

ComponentSizes::ComponentSizes(const Fit& fit, const Execution& execution)
    : clusters(Vector::Zero(fit.model.components())), effective_trials(clusters) {
  const Matrix memberships = fit.model.memberships(fit.counts, execution);
  const Vector correlation = fit.model.rho().cwiseAbs2();
  for (Index i = 0; i < memberships.rows(); ++i) {
    const double m = fit.counts.table().total[fit.counts.table_rows()[i]];
    for (Index l = 0; m > 0 && l < clusters.size(); ++l) {
      const double share = fit.counts.frequencies()[i] * memberships(i, l);
      clusters[l] += share;
      effective_trials[l] += share * m / (1 + (m - 1) * correlation[l]);
    }
  }
}

}  // namespace mixinfer
