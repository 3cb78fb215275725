#pragma once

#include "mixinfer/counts/selection.hpp"

namespace mixinfer {

/// `Candidate::score`.
double score_of(const Fit& fit, const SelectOptions& options, const Execution& execution);

/// `Candidate::surcharge`. `whole` is the fit of one Dirichlet-multinomial.
double surcharge_of(const Fit& fit, const Fit& whole, Criterion criterion,
                    const Execution& execution);

void require_pseudo_count(double pseudo_count);

/// What turns a score into the scale of BIC, which is minus twice a log-likelihood.
double scale_to_deviance(Criterion criterion);

/// The parametric bootstrap of the likelihood ratio, with each sample fitted as the data were.
double bootstrap_p_value(const Fit& smaller, const Fit& larger, const SelectOptions& options,
                         const Execution& execution);

}  // namespace mixinfer
