// One model fitted to each of many given data sets.
#pragma once

#include <span>

#include "mixinfer/counts/fit.hpp"
#include "mixinfer/study/experiment.hpp"

namespace mixinfer {

/// What to do with each data set.
struct BatchOptions {
  /// Where it has a start, the components of each fit are matched to those of the start.
  FitOptions fit = {};
  bool standard_errors = true;
};

/// A row for each data set. After a failure, whatever the fit did not reach is NaN.
struct Batch {
  /// Values of `Outcome`.
  IntVector outcomes;
  Vector logliks;
  /// As `Model::parameters()`, `Model::natural_parameters()` and `standard_errors` give them. The
  /// last has no columns unless it was asked for.
  Matrix parameters;
  Matrix natural_parameters;
  Matrix standard_errors;
};

/// Each row is what `fit` gives for that data set alone.
Batch fit_many(const ModelKind& kind, std::span<const Counts> sets,
               const BatchOptions& options = {}, const Execution& execution = {});

/// For `sets` data sets of equal length, stacked. A row of zeros changes no fit, so it can pad one.
Batch fit_many(const ModelKind& kind, const IntMatrixView& stacked, Index sets,
               const BatchOptions& options = {}, const Execution& execution = {});

}  // namespace mixinfer
