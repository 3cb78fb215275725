#include "counts/questions/nesting.hpp"

#include "counts/model_kind.hpp"

namespace mixinfer {
namespace {

/// A component for each category that can lead.
std::optional<Model> clumps_as_mixture(const Model& clumped, Index most_components) {
  const Vector probs = clumped.probs().row(0);
  const Index leaders = (probs.array() > 0).count();
  if (leaders > most_components) return std::nullopt;
  const double rho = clumped.rho()[0];
  std::array<Matrix, 1> fields{((1 - rho) * probs).transpose().replicate(leaders, 1)};
  Vector weights(leaders);
  for (Index j = 0, l = 0; j < probs.size(); ++j) {
    if (probs[j] == 0) continue;
    fields[0](l, j) += rho;
    weights[l++] = probs[j];
  }
  return model_from_fields(model_kind("multinomial-mixture"), fields, weights);
}

/// Further components get weight 0, and further fields start at 0.
Model padded(const Model& smaller, const Model& larger) {
  const Layout& layout = larger.layout();
  Vector parameters = Vector::Zero(layout.size());
  layout.weights().of(parameters).head(smaller.components()) = smaller.weights();
  for (Index f = 0; f < layout.fields(); ++f) {
    for (Index l = 0; l < layout.components(); ++l) {
      auto block = layout.block(f, l).of(parameters);
      if (f < smaller.layout().fields()) {
        block = smaller.layout().block(f, l % smaller.components()).of(smaller.parameters());
      } else {
        block << 0, 1;
      }
    }
  }
  return larger.with_parameters(std::move(parameters));
}

}  // namespace

std::optional<Model> embedded(const Model& smaller, const Model& larger) {
  if (smaller.name() == "random-clumped") {
    const std::optional<Model> mixture = clumps_as_mixture(smaller, larger.components());
    return mixture ? embedded(*mixture, larger) : std::nullopt;
  }
  const bool nested = smaller.components() <= larger.components() &&
                      (smaller.layout().fields() == 1 || larger.name().starts_with(smaller.name()));
  return nested ? std::optional(padded(smaller, larger)) : std::nullopt;
}

}  // namespace mixinfer
