#include "mixinfer/counts/layout.hpp"

#include <cmath>

#include "numeric/require.hpp"

namespace mixinfer {

Layout::Layout(std::span<const Field> fields, Index components, Index categories) {
  blocks_.reserve(fields.size() * components + 1);
  Index offset = 0;
  for (const Field& field : fields) {
    const Index size = field.kind == FieldKind::categories ? categories : 2;
    for (Index l = 0; l < components; ++l, offset += size) {
      blocks_.push_back({field, l, offset, size});
    }
  }
  blocks_.push_back({{"weights", FieldKind::weight}, -1, offset, components});
}

Matrix Layout::field(Index field, const VectorView& values) const {
  require(values.size() == size(), "expected ", size(), " values; got ", values.size());
  if (field == fields()) return weights().of(values);
  const Block& first = block(field, 0);
  return Matrix::Map(values.data() + first.offset, components(), first.size)
      .leftCols(first.field.kind == FieldKind::categories ? first.size : 1);
}

Vector Layout::theta(const VectorView& parameters) const {
  Vector theta(theta_size());
  Index at = 0;
  for (const Block& block : blocks_) {
    theta.segment(at, block.size - 1) = block.of(parameters).head(block.size - 1);
    if (block.field.kind == FieldKind::root) theta[at] = std::sqrt(theta[at]);
    at += block.size - 1;
  }
  return theta;
}

Vector Layout::theta_gradient(const VectorView& parameters, const VectorView& gradient) const {
  Vector result(theta_size());
  Index at = 0;
  for (const Block& block : blocks_) {
    const Index free = block.size - 1;
    result.segment(at, free) =
        block.of(gradient).head(free).array() - gradient[block.offset + free];
    if (block.field.kind == FieldKind::root) result[at] *= 2 * std::sqrt(parameters[block.offset]);
    at += free;
  }
  return result;
}

Vector Layout::parameters(const VectorView& theta) const {
  require(theta.size() == theta_size(), "theta must have ", theta_size(), " entries; got ",
          theta.size());
  Vector parameters(size());
  Index at = 0;
  for (const Block& block : blocks_) {
    auto free = parameters.segment(block.offset, block.size - 1);
    free = theta.segment(at, free.size());
    if (block.field.kind == FieldKind::root) free[0] *= std::abs(free[0]);
    parameters[block.offset + free.size()] = 1 - free.sum();
    at += free.size();
  }
  return parameters;
}

}  // namespace mixinfer
