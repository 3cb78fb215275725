// The parts of an expansion that the posterior shares.
#pragma once

#include "mixinfer/means/expansion.hpp"

namespace mixinfer {

/// d(x, eta) / f(x | mean)^power, with a row for each grid point and a column for each x.
Matrix scaled_differences(const Expansion& expansion, const VectorView& x, double power);

/// The part of the support's length that each grid point stands for.
double cell_length(const Expansion& expansion);

/// The eigenvalues and eigenfunctions for a sample that has been checked; it keeps every term.
Expansion decompose(const Family& family, double mean, const Sample& sample,
                    const ExpansionOptions& options, const Execution& execution);

}  // namespace mixinfer
