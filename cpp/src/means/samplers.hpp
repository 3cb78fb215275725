// The two ways of drawing from the posterior of the mean.
#pragma once

#include "means/analysis.hpp"
#include "mixinfer/means/posterior.hpp"

namespace mixinfer {

/// Each fills in the draws, their diagnostics and where the prior put the mixing.
MeanPosterior sample_dirichlet(const Analysis& analysis, const PosteriorOptions& options,
                               const Execution& execution);
/// This one knows the density curve too.
MeanPosterior sample_hull(const Sample& sample, const Family& family,
                          const PosteriorOptions& options, const Execution& execution);

}  // namespace mixinfer
