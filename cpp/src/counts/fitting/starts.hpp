// Starting points for the search. They depend on the distinct rows alone, never on their order.
#pragma once

#include <vector>

#include "counts/fitting/point.hpp"
#include "counts/sampling.hpp"

namespace mixinfer {

/// Each component of `layout` as a copy of `single`, the fit of one component.
Vector copies_of(const Layout& layout, const Vector& single);

/// Components drawn toward random rows from `copies`.
Vector random_start(const Surface& surface, const Vector& copies, const AliasTable& any_row,
                    Rng& rng);

/// Joins component `from` to `into`, leaving `from` with weight 0.
void merge_components(const Layout& layout, Index from, Index into, Vector& parameters);

struct Merger {
  /// Near the loss of log-likelihood for each trial, were the components far apart.
  double cost;
  Index lighter;
  Index heavier;
};

/// Every pair of components, the cheapest to merge first.
std::vector<Merger> mergers_by_cost(const Layout& layout, const Vector& parameters);

/// What the log-likelihood, `loglik` at `parameters`, loses by the cheapest merger with no refit.
double loss_from_cheapest_merger(const Surface& surface, Vector parameters, double loglik);

/// How far each row's log-likelihood, without the coefficient, lies below that of its own
/// proportions.
Vector misfit_of_rows(const Table& table, Vector logliks);

/// Whether some probability rests on only a few counts. Such a cell, above all one at 0, can hold a
/// row in the wrong component, and so gives a maximum neighbours of nearly the same height.
bool has_thin_cells(const Table& table, const Layout& layout, const Vector& parameters);

/// Raises `parameters` to at least `floor`.
void smooth(const Layout& layout, const Vector& floor, Vector& parameters);

/// `parameters` refitted to a random part of the rows. The others lose the hold that their own
/// counts gave them on a component, and are free to move.
Vector shaken(const ModelKind& kind, const Surface& surface, const Vector& parameters,
              const Vector& copies, Rng& rng);

/// Starts near a local maximum that may lead to a higher one. Each frees a component that is
/// little needed, and sets it beside a row that is poorly fitted.
class Neighbourhood {
 public:
  Neighbourhood(const Surface& surface, const Vector& parameters);

  Vector draw(Rng& rng) const;

 private:
  const Table& table_;
  const Layout& layout_;
  Vector parameters_;
  std::vector<Merger> mergers_;
  std::vector<Index> owners_;
  /// From mild to strong preference for the rows that fit worst.
  std::vector<AliasTable> row_choices_;
};

}  // namespace mixinfer
