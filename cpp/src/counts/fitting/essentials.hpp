#pragma once

#include <optional>
#include <vector>

#include "counts/table.hpp"
#include "mixinfer/counts/model.hpp"

namespace mixinfer {

/// A table without the rows and columns that say nothing. Fitting this is what keeps them from
/// changing any estimate. The whole table must outlive it.
class Essentials {
 public:
  Essentials(const Table& whole, const Execution& execution);

  const Table& table() const { return reduced_ ? *reduced_ : whole_; }

  /// The model on the columns that were kept, and back on them all.
  Model narrow(const Model& model) const;
  Model widen(const Model& model) const;

 private:
  Model convert(const Model& model, bool widening) const;

  const Table& whole_;
  std::optional<Table> reduced_;
  std::vector<Index> kept_columns_;
};

}  // namespace mixinfer
