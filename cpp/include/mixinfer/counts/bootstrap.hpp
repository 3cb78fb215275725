// The parametric bootstrap.
#pragma once

#include "mixinfer/counts/fit.hpp"

namespace mixinfer {

/// Sample i depends on the seed and i alone.
struct BootstrapOptions {
  Index replications = 1000;
  std::uint64_t seed = 0;
};

/// Draws samples like the data from the fitted model, and fits each from that model. Row i holds
/// the `natural_parameters()` of fit i with its components matched, or NaN if that fit failed.
Matrix bootstrap(const Fit& fit, const BootstrapOptions& options = {},
                 const Execution& execution = {});

/// The standard deviation of each column, over the rows where it is not NaN.
Vector column_deviations(const MatrixView& draws);
/// A row (low, high) for each column, likewise.
Matrix percentile_intervals(const MatrixView& draws, double level = 0.95);

}  // namespace mixinfer
