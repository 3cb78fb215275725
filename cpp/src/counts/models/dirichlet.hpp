// The parts of the Dirichlet-multinomial and of its mixture.
#pragma once

#include "counts/models/overdispersion.hpp"

namespace mixinfer {

std::unique_ptr<Likelihood> dirichlet_likelihood(const Table& table);

/// Covers rounding in the series of positive terms below, and the integral that ends a long one.
inline constexpr double kDirichletError = 1e-12;

/// The expected information, had each cluster come with the label of its component. With one
/// component that is the exact information.
Curvature dirichlet_labelled_information(const Model& model, const ClusterSizes& sizes,
                                         const Execution& execution);

/// The limit for one component as the clusters grow: the information of the Dirichlet itself.
Curvature dirichlet_limit_information(const Model& model, const ClusterSizes& sizes);

}  // namespace mixinfer
