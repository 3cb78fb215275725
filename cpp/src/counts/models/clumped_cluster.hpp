#pragma once

#include "counts/models/category_grid.hpp"
#include "counts/models/overdispersion.hpp"

namespace mixinfer {

/// The exact information of one cluster of at least two trials, in root coordinates: the nodes of
/// the grid, and then rho. A further row holds the entry of two categories at the same node. The
/// error is below `tolerance`, on the scale of the limit's diagonal, apart from rounding and the
/// grid's own.
Matrix clumped_cluster_information(const CategoryGrid& grid, Dispersion dispersion, double trials,
                                   double tolerance, const Execution& execution);

}  // namespace mixinfer
