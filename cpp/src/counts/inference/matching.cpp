#include "counts/inference/matching.hpp"

#include <algorithm>
#include <vector>

#include "numeric/require.hpp"

namespace mixinfer {
namespace {

constexpr double kTieBreak = 1e-12;

/// The Hungarian method, by shortest augmenting paths: for each column, its row.
std::vector<Index> cheapest_assignment(const Matrix& cost) {
  struct Column {
    double price = 0;
    double slack = 0;
    Index previous = 0;
    bool visited = false;
  };
  const Index size = cost.rows();
  const Index spare = size;  // holds each new row until a path frees a column
  std::vector<Column> columns(size + 1);
  std::vector<Index> owners(size + 1, -1);
  Vector row_prices = Vector::Zero(size);
  for (Index row = 0; row < size; ++row) {
    for (Column& column : columns) column = {column.price, kInfinity};
    owners[spare] = row;
    Index at = spare;
    while (owners[at] >= 0) {
      columns[at].visited = true;
      Index nearest = -1;
      for (Index j = 0; j < size; ++j) {
        Column& column = columns[j];
        if (column.visited) continue;
        const double reduced = cost(owners[at], j) - row_prices[owners[at]] - column.price;
        if (reduced < column.slack) column = {column.price, reduced, at};
        if (nearest < 0 || column.slack < columns[nearest].slack) nearest = j;
      }
      const double rise = columns[nearest].slack;
      for (Index j = 0; j <= size; ++j) {
        (columns[j].visited ? columns[j].price : columns[j].slack) -= rise;
        if (columns[j].visited) row_prices[owners[j]] += rise;
      }
      at = nearest;
    }
    for (; at != spare; at = columns[at].previous) owners[at] = owners[columns[at].previous];
  }
  owners.pop_back();
  return owners;
}

/// For each component of `reference`, the one of `parameters` that it is paired with.
std::vector<Index> matching_order(const Layout& layout, const Vector& parameters,
                                  const Vector& reference) {
  const Vector roots = parameters.cwiseSqrt();
  const Vector reference_roots = reference.cwiseSqrt();
  Matrix cost(layout.components(), layout.components());
  for (Index a = 0; a < cost.rows(); ++a) {
    for (Index b = 0; b < cost.cols(); ++b) {
      const double gap = layout.weights().of(roots)[a] - layout.weights().of(reference_roots)[b];
      cost(a, b) = kTieBreak * gap * gap;
      for (Index f = 0; f < layout.fields(); ++f) {
        cost(a, b) +=
            (layout.block(f, a).of(roots) - layout.block(f, b).of(reference_roots)).squaredNorm();
      }
    }
  }
  return cheapest_assignment(cost);
}

}  // namespace

bool is_matched(const Layout& layout, const Vector& parameters, const Vector& reference) {
  return std::ranges::is_sorted(matching_order(layout, parameters, reference));
}

void require_same_shape(const Model& model, const Model& reference, std::string_view name) {
  require(&model.kind() == &reference.kind() && model.components() == reference.components() &&
              model.categories() == reference.categories(),
          name, " must be a ", reference.name(), " model with ", reference.components(),
          " component(s) and ", reference.categories(), " categories; got a ", model.name(),
          " model with ", model.components(), " and ", model.categories());
}

Model match_components(const Model& model, const Model& reference) {
  require_same_shape(model, reference, "the model to match");
  if (model.components() == 1) return model;
  const Layout& layout = model.layout();
  const std::vector<Index> order =
      matching_order(layout, model.parameters(), reference.parameters());
  // Unlike `with_components`, this leaves every value as it is, bit for bit.
  Vector parameters(layout.size());
  for (Index l = 0; l < layout.components(); ++l) {
    layout.weights().of(parameters)[l] = model.weights()[order[l]];
    for (Index f = 0; f < layout.fields(); ++f) {
      layout.block(f, l).of(parameters) = layout.block(f, order[l]).of(model.parameters());
    }
  }
  return model.with_parameters(std::move(parameters));
}

}  // namespace mixinfer
