#include "counts/fitting/starts.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace mixinfer {
namespace {

void draw_toward_row(const Table& table, Index row, double share, Eigen::Ref<Vector> probs) {
  probs *= 1 - share;
  for (const Cell cell : table.row(row))
    probs[cell.column] += share * cell.count / table.total[row];
}

}  // namespace

Vector copies_of(const Layout& layout, const Vector& single) {
  Vector parameters = Vector::Constant(layout.size(), 1 / static_cast<double>(layout.components()));
  Index offset = 0;
  for (Index f = 0; f < layout.fields(); ++f) {
    const Index size = layout.block(f, 0).size;
    for (Index l = 0; l < layout.components(); ++l) {
      layout.block(f, l).of(parameters) = single.segment(offset, size);
    }
    offset += size;
  }
  return parameters;
}

Vector random_start(const Surface& surface, const Vector& copies, const AliasTable& any_row,
                    Rng& rng) {
  const Layout& layout = surface.layout;
  Vector parameters = copies;
  const double share = 0.1 + 0.8 * rng.uniform();
  for (Index l = 0; l < layout.components(); ++l) {
    // Unequal shares keep apart two components that drew the same row.
    draw_toward_row(surface.likelihood.table(), any_row(rng), share * (0.9 + 0.2 * rng.uniform()),
                    layout.probs(l).of(parameters));
  }
  return parameters;
}

void merge_components(const Layout& layout, Index from, Index into, Vector& parameters) {
  auto weights = layout.weights().of(parameters);
  const double share = weights[from] / std::max(weights[from] + weights[into], kFloor);
  for (Index f = 0; f < layout.fields(); ++f) {
    auto kept = layout.block(f, into).of(parameters);
    kept += share * (layout.block(f, from).of(parameters) - kept);
    layout.block(f, from).of(parameters) = kept;
  }
  weights[into] += weights[from];
  weights[from] = 0;
}

std::vector<Merger> mergers_by_cost(const Layout& layout, const Vector& parameters) {
  const Vector roots = parameters.cwiseSqrt();
  const auto weights = layout.weights().of(parameters);
  std::vector<Merger> mergers;
  for (Index a = 0; a < layout.components(); ++a) {
    for (Index b = 0; b < a; ++b) {
      double distance = 0;
      for (Index f = 0; f < layout.fields(); ++f) {
        distance += (layout.block(f, a).of(roots) - layout.block(f, b).of(roots)).squaredNorm();
      }
      const double cost = 2 * distance / (1 / weights[a] + 1 / weights[b]);
      mergers.push_back(weights[a] <= weights[b] ? Merger{cost, a, b} : Merger{cost, b, a});
    }
  }
  std::ranges::stable_sort(mergers, {}, &Merger::cost);
  return mergers;
}

double loss_from_cheapest_merger(const Surface& surface, Vector parameters, double loglik) {
  const Merger cheapest = mergers_by_cost(surface.layout, parameters).front();
  merge_components(surface.layout, cheapest.lighter, cheapest.heavier, parameters);
  Point merged;
  merged.move_to(surface, parameters);
  return std::max(0.0, loglik - merged.loglik());
}

Vector misfit_of_rows(const Table& table, Vector logliks) {
  const auto x_log_x = [](double x) { return x > 1 ? x * std::log(x) : 0; };
  std::array<double, 64> small{};
  for (std::size_t x = 0; x < small.size(); ++x) small[x] = x_log_x(static_cast<double>(x));
  for (Index i = 0; i < table.rows(); ++i) {
    double saturated = -x_log_x(table.total[i]);
    for (const Cell cell : table.row(i)) {
      saturated += cell.count < small.size() ? small[cell.count] : x_log_x(cell.count);
    }
    logliks[i] = std::max(saturated - logliks[i], kEpsilon);
  }
  return logliks;
}

bool has_thin_cells(const Table& table, const Layout& layout, const Vector& parameters) {
  const double trials = table.column_totals.sum();
  for (Index l = 0; l < layout.components(); ++l) {
    const double least = layout.probs(l).of(parameters).minCoeff();
    if (least * layout.weights().of(parameters)[l] * trials < 1.5) return true;
  }
  return false;
}

void smooth(const Layout& layout, const Vector& floor, Vector& parameters) {
  parameters = parameters.cwiseMax(floor);
  for (const Block& block : layout.blocks()) block.of(parameters) /= block.of(parameters).sum();
}

Vector shaken(const ModelKind& kind, const Surface& surface, const Vector& parameters,
              const Vector& copies, Rng& rng) {
  const Table& table = surface.likelihood.table();
  const double kept = rng.uniform();
  SparseRows rows{.columns = table.columns};
  for (Index i = 0; i < table.rows(); ++i) {
    const bool last_chance = rows.rows() == 0 && i == table.rows() - 1;
    if (rng.uniform() < kept || last_chance) rows.add_row(table.row(i), table.frequency[i]);
  }
  const Table part(std::move(rows));
  const auto likelihood = kind.likelihood(part);
  const Surface own{*likelihood, surface.layout, surface.execution};
  Point start;
  Point next;
  start.move_to(own, parameters);
  next.move_to_em_step(own, start);
  start.move_to_em_step(own, next);
  smooth(surface.layout, 0.3 * rng.uniform() * copies, start.parameters);
  return start.parameters;
}

Neighbourhood::Neighbourhood(const Surface& surface, const Vector& parameters)
    : table_(surface.likelihood.table()),
      layout_(surface.layout),
      parameters_(parameters),
      mergers_(mergers_by_cost(layout_, parameters)),
      owners_(table_.rows()) {
  Matrix memberships = surface.likelihood.log_joint(layout_, parameters, surface.execution);
  const Vector misfit = misfit_of_rows(table_, normalize_log_joint(memberships));
  for (Index i = 0; i < table_.rows(); ++i) memberships.row(i).maxCoeff(&owners_[i]);
  const auto frequency = Vector::Map(table_.frequency.data(), table_.rows()).array();
  row_choices_.emplace_back((frequency * misfit.array()).matrix());
  const Vector worst = ((misfit.array() - misfit.maxCoeff()) / 4).max(-100.0).exp();
  row_choices_.emplace_back((frequency * worst.array()).matrix());
}

Vector Neighbourhood::draw(Rng& rng) const {
  Vector parameters = parameters_;
  // Squaring a uniform variate favours the cheap mergers and rules none out.
  const double rank = std::pow(rng.uniform(), 2);
  const Merger merger =
      mergers_[static_cast<Index>(std::pow(static_cast<double>(mergers_.size()) + 1, rank) - 1)];
  const Index freed = merger.lighter;
  merge_components(layout_, freed, merger.heavier, parameters);

  const bool for_outlier = rng.uniform() < 0.3;
  const Index row = row_choices_[for_outlier ? 1 : 0](rng);
  const Index parent = owners_[row] == freed ? merger.heavier : owners_[row];
  for (Index f = 0; f < layout_.fields(); ++f) {
    layout_.block(f, freed).of(parameters) = layout_.block(f, parent).of(parameters);
  }
  auto weights = layout_.weights().of(parameters);
  const double share = for_outlier ? 0.5 + 0.49 * rng.uniform() : 0.1 + 0.6 * rng.uniform();
  draw_toward_row(table_, row, share, layout_.probs(freed).of(parameters));
  const double half = weights[parent] / 2;
  const double one_row = std::min(half, table_.frequency[row] / table_.clusters);
  const bool splits = !for_outlier && rng.uniform() < 0.6;
  weights[freed] =
      splits ? half : one_row * std::pow(half / one_row, for_outlier ? 0 : rng.uniform());
  weights[parent] -= weights[freed];

  // A probability of 0 would bar for good the rows that should move.
  constexpr double kSmoothing = 0.02;
  const Vector pooled = table_.column_totals / table_.column_totals.sum();
  for (Index l = 0; l < layout_.components(); ++l) {
    auto probs = layout_.probs(l).of(parameters);
    probs = probs.cwiseMax(kSmoothing * pooled);
  }
  return parameters;
}

}  // namespace mixinfer
