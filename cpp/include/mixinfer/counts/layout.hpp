#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

/// What one field of a model holds for each component.
enum class FieldKind {
  /// A probability for each category.
  categories,
  /// A probability p, stored as (p, 1 - p).
  fraction,
  /// A number r in [0, 1] that acts through its square, stored as (r^2, 1 - r^2).
  root,
  /// The component's share of the mixture.
  weight,
};

struct Field {
  std::string_view name;
  FieldKind kind = FieldKind::categories;
};

/// A run of parameters that are not negative and sum to 1.
struct Block {
  Field field;
  /// -1 for the weights, which all components share.
  Index component = -1;
  Index offset = 0;
  Index size = 0;

  template <class Parameters>
  auto of(Parameters&& parameters) const {
    return parameters.segment(offset, size);
  }
};

/// Where each parameter of a model lies. Every model is a product of simplices, with all entries
/// stored and no baseline: field by field, a block for each component, and last the weights.
/// That is why one optimiser and one inference layer serve them all.
///
/// Theta is each block less its last entry, with r in place of r^2 for a `root` field.
class Layout {
 public:
  /// `fields` begins with the probabilities of the categories and leaves out the weights.
  Layout(std::span<const Field> fields, Index components, Index categories);

  Index components() const { return weights().size; }
  Index categories() const { return blocks_.front().size; }
  Index size() const { return weights().offset + weights().size; }
  Index theta_size() const { return size() - static_cast<Index>(blocks_.size()); }

  std::span<const Block> blocks() const { return blocks_; }
  /// The number of fields, without the weights.
  Index fields() const { return (static_cast<Index>(blocks_.size()) - 1) / components(); }
  const Block& block(Index field, Index component) const {
    return blocks_[field * components() + component];
  }
  const Block& probs(Index component) const { return blocks_[component]; }
  const Block& weights() const { return blocks_.back(); }

  /// One field of any vector in this layout, with a row for each component and one column for a
  /// single number. Field number `fields()` is the weights.
  Matrix field(Index field, const VectorView& values) const;

  Vector theta(const VectorView& parameters) const;
  /// The derivatives in theta of a function with this gradient in the parameters.
  Vector theta_gradient(const VectorView& parameters, const VectorView& gradient) const;
  /// The inverse of `theta`. A last entry is 1 less the rest, and may come out negative.
  Vector parameters(const VectorView& theta) const;

 private:
  std::vector<Block> blocks_;
};

}  // namespace mixinfer
