// Monte Carlo samples only what the unknown labels add to the covariance.
//
// Let A be the sampled information and C the complete-data information of the same draws, on the
// scale where the mean of C is the identity. The estimate is the inverse of
//
//     I + A^-1 - C^-1.
//
// It is exact for components that do not overlap, it has the rank of A, and its error in every
// direction is in proportion to the information there, however small.
#pragma once

#include "counts/information/sampled_scores.hpp"

namespace mixinfer {

/// `complete` is the diagonal of the exact complete-data information.
Curvature calibrated_curvature(const Model& model, const Vector& complete,
                               SampledScores::Means means, const Execution& execution);

}  // namespace mixinfer
