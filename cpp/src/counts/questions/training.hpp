#pragma once

#include <vector>

#include "counts/row_reader.hpp"
#include "mixinfer/counts/classifier.hpp"

namespace mixinfer {

/// The checked rows of one class, where they lie.
struct ClassRows {
  RowReader reader;
  Vector frequencies;

  Counts merged(const Execution& execution) const {
    return Counts(CountsView(reader), frequencies, execution);
  }
};

/// With `classes` 0, the labels decide how many there are. `counts` must outlive the result.
std::vector<ClassRows> split_by_class(const CountsView& counts, const IntVectorView& labels,
                                      Index classes, const Execution& execution);

Classifier train_on(const std::vector<ClassRows>& classes, const ClassifierOptions& options,
                    const Execution& execution);

}  // namespace mixinfer
