#include "mixinfer/study/batch.hpp"

#include <functional>

#include "counts/inference/matching.hpp"
#include "counts/model_kind.hpp"
#include "numeric/parallel.hpp"
#include "numeric/require.hpp"
#include "study/outcome.hpp"

namespace mixinfer {
namespace {

constexpr double kMaxBatchCells = 1e9;

Batch blank_batch(const ModelKind& kind, Index sets, Index categories,
                  const BatchOptions& options) {
  const Index components =
      options.fit.start ? options.fit.start->components() : options.fit.components;
  require_components(kind, components);
  const Index size = Layout(kind.fields(), components, categories).size();
  require<LimitExceeded>(3.0 * sets * size <= kMaxBatchCells, sets, " fits of ", size,
                         " parameters are too many to keep; fit them in parts");
  const Matrix missing = Matrix::Constant(sets, size, kNaN);
  return {IntVector::Zero(sets), Vector::Constant(sets, kNaN), missing, missing,
          options.standard_errors ? missing : Matrix(sets, 0)};
}

Batch fit_each(const ModelKind& kind, Index sets, Index categories,
               const std::function<Counts(Index)>& set, const BatchOptions& options,
               const Execution& execution) {
  Batch out = blank_batch(kind, sets, categories, options);
  const auto analyse = [&](Index i, const Counts& counts, const Execution& inner) {
    Fit result = fit(kind, counts, options.fit, inner);
    require<NotConverged>(result.converged, "the fit did not converge");
    if (options.fit.start) result = matched_to(*options.fit.start, std::move(result));
    out.logliks[i] = result.loglik;
    out.parameters.row(i) = result.model.parameters();
    out.natural_parameters.row(i) = result.model.natural_parameters();
    if (!options.standard_errors) return;
    out.standard_errors.row(i) = standard_errors(result.information({}, inner), inner);
  };
  parallel_for({sets, "fitting data sets"}, execution, [&](Index i, const Execution& inner) {
    const Counts counts = set(i);
    out.outcomes[i] = outcome_of([&] { analyse(i, counts, inner); });
  });
  // Where nothing could be fitted, the reason is more use than a table of NaN.
  if ((out.outcomes.array() == static_cast<int>(Outcome::refused)).all() && out.logliks.hasNaN()) {
    analyse(0, set(0), execution);
  }
  return out;
}

}  // namespace

Batch fit_many(const ModelKind& kind, std::span<const Counts> sets, const BatchOptions& options,
               const Execution& execution) {
  require(!sets.empty(), "there are no data sets to fit");
  const Index categories = sets.front().categories();
  for (std::size_t i = 0; i < sets.size(); ++i) {
    require(sets[i].categories() == categories, "data set ", i, " has ", sets[i].categories(),
            " categories but data set 0 has ", categories);
  }
  return fit_each(
      kind, std::ssize(sets), categories, [&](Index i) { return sets[i]; }, options, execution);
}

Batch fit_many(const ModelKind& kind, const IntMatrixView& stacked, Index sets,
               const BatchOptions& options, const Execution& execution) {
  require(sets > 0, "there are no data sets to fit");
  require(stacked.rows() % sets == 0, stacked.rows(), " rows do not make ", sets, " equal sets");
  const Index rows = stacked.rows() / sets;
  const auto set = [&](Index i) {
    try {
      return Counts(stacked.middleRows(i * rows, rows));
    } catch (const InvalidCell& cell) {
      throw InvalidInput(text("data set ", i, ", ", cell.what()));
    }
  };
  // A bad cell is found before any time goes on fitting.
  for (Index i = 0; i < sets && rows * stacked.cols() > 0; ++i) {
    const auto cells = stacked.middleRows(i * rows, rows);
    if (cells.minCoeff() < 0 || static_cast<double>(cells.maxCoeff()) > kMaxCount) set(i);
  }
  return fit_each(kind, sets, stacked.cols(), set, options, execution);
}

}  // namespace mixinfer
