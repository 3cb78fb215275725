// The parts of the random-clumped multinomial. With q = 1 - rho, a row x of m trials has
//
//     f(x) = Multinomial(x | p) q^m sum over l of p_l b_l^(x_l),   b_l = 1 + rho / (q p_l),
//
// where term l is the case that the leader picked category l.
#pragma once

#include "counts/models/overdispersion.hpp"

namespace mixinfer {

std::unique_ptr<Likelihood> clumped_likelihood(const Table& table);

/// The best maximum that a search finds.
Vector clumped_first_guess(const Likelihood& likelihood, const Layout& layout,
                           const Execution& execution);

/// The limit as the clusters grow, when the leader's category is plain to see.
Curvature clumped_limit_information(const Model& model, const ClusterSizes& sizes);

Information clumped_exact_information(const Model& model, const ClusterSizes& sizes,
                                      std::optional<double> tolerance, const Execution& execution);
bool clumped_exact_in_reach(const Model& model, const ClusterSizes& sizes);

}  // namespace mixinfer
