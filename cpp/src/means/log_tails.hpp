// Logarithms of tail areas, for censored rows. Unlike the areas themselves they never underflow,
// and they keep their digits for large parameters.
#pragma once

namespace mixinfer {

double log_normal_upper(double z);

/// For a gamma variable with unit scale, below and above `x`.
double log_gamma_lower(double shape, double x);
double log_gamma_upper(double shape, double x);

/// For a beta variable below `p`, given `q` = 1 - `p` too.
double log_beta_lower(double a, double b, double p, double q);

}  // namespace mixinfer
