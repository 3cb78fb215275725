// Tail areas and quantiles of the reference distributions.
#pragma once

namespace mixinfer {

double normal_cdf(double z);
double normal_quantile(double probability);

/// P(X > x) for a gamma variable with unit scale.
double gamma_survival(double x, double shape);
double beta_cdf(double x, double a, double b);

double chi_squared_survival(double x, double degrees);
double chi_squared_quantile(double probability, double degrees);
double student_quantile(double probability, double degrees);

}  // namespace mixinfer
