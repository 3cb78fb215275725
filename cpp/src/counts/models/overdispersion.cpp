#include "counts/models/overdispersion.hpp"

#include <algorithm>

#include "mixinfer/numeric/names.hpp"
#include "numeric/require.hpp"

namespace mixinfer {

Vector complements(const VectorView& probs) {
  Vector result = 1 - probs.array();
  Index top = 0;
  probs.maxCoeff(&top);
  result[top] = probs.head(top).sum() + probs.tail(probs.size() - top - 1).sum();
  return result;
}

// With e the unit move of rho, the row is b e' + e b' for one vector b, and so half the difference
// of the squares of b / s + s e and b / s - s e. The balance s keeps both near the diagonal's size.
void add_rho_information(const Layout& layout, const Vector& parameters, Index component,
                         RhoInformation row, Curvature& out) {
  const Block& probs = layout.probs(component);
  const Block& rho = rho_block(layout, component);
  rho.of(out.diagonal).setConstant(row.scale);
  if (row.scale == 0) return;

  // No move has a part along the roots themselves, but a large one there would cost digits.
  const Vector roots = probs.of(parameters).cwiseSqrt();
  row.cross -= row.cross.dot(roots) * roots;

  // A category that the component never sees has almost no diagonal, and must not set the balance.
  const double typical = probs.of(out.diagonal).dot(probs.of(parameters)) + kFloor;
  SparseVector b;
  double length = 0;
  for (Index j = 0; j < probs.size; ++j) {
    const Index at = probs.offset + j;
    if (parameters[at] <= kFloor) continue;
    b.push_back({at, row.cross[j]});
    length += row.cross[j] * row.cross[j] / std::max(out.diagonal[at], typical);
  }
  const double excess = row.own - row.scale;
  const double balance = std::sqrt(std::max({row.scale, length, std::abs(excess)}));
  for (Entry& entry : b) entry.value /= balance;
  const Dispersion dispersion(layout, parameters, component);
  for (const double sign : {1.0, -1.0}) {
    const double along = excess / (2 * balance) + sign * balance;
    b.push_back({rho.offset, along * std::sqrt(dispersion.rest)});
    b.push_back({rho.offset + 1, -along * dispersion.rho()});
    out.add_outer(sign / 2, b);
    b.resize(b.size() - 2);
  }
}

Vector scan_rho(const Likelihood& likelihood, const Layout& layout, int steps,
                const Execution& execution) {
  const Table& table = likelihood.table();
  const Block& probs = layout.probs(0);
  const Block& dispersion = rho_block(layout, 0);
  const Vector pooled = table.column_totals / table.column_totals.sum();
  Vector best(layout.size());
  best << pooled, 0, 1, 1;
  const auto largest = static_cast<double>(table.sizes.back().trials);
  if (largest == 1 || pooled.maxCoeff() == 1) return best;

  double highest = -kInfinity;
  Vector point = best;
  Evaluation at;
  // Below the last rung, the variance of every cluster is within 2% of a multinomial's.
  const auto rungs = static_cast<int>(std::ceil(std::log2(0.8 * std::sqrt(largest / 0.005))));
  for (int rung = 0; rung < rungs; ++rung) {
    const double rho = std::ldexp(0.8, -rung);
    probs.of(point) = pooled;
    dispersion.of(point) << rho * rho, 1 - rho * rho;
    for (int step = 0; step <= steps; ++step) {
      execution.checkpoint();
      likelihood.evaluate(layout, floored(point), at, execution);
      if (at.loglik > highest) {
        highest = at.loglik;
        best = point;
      }
      for (const Block& block : {probs, dispersion}) {
        block.of(point) = block.of(at.em) / block.of(at.em).sum();
      }
    }
  }
  return best;
}

double cluster_count(std::span<const SizeClass> sizes) {
  double clusters = 0;
  for (const SizeClass& size : sizes) clusters += size.clusters;
  return clusters;
}

Model single_component(const ModelKind& kind, const VectorView& probs, double rho) {
  const std::array<Matrix, 2> fields{probs.transpose(), Matrix::Constant(1, 1, rho)};
  return model_from_fields(kind, fields, Vector::Ones(1));
}

void require_exact_method(const ModelKind& kind, InformationMethod method) {
  require(method == InformationMethod::automatic || method == InformationMethod::exact, "the ",
          kind.name(), " model has no method '", name_of(method),
          "': use 'auto', 'exact', 'enumerate' or 'approximate'");
}

}  // namespace mixinfer
