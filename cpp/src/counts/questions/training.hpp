#pragma once

#include <vector>

#include "counts/table.hpp"
#include "mixinfer/counts/classifier.hpp"

namespace mixinfer {

/// The rows of each class. With `classes` 0, the labels decide how many there are.
std::vector<Counts> split_by_class(const Counts& counts, const IntVectorView& labels, Index classes,
                                   const Execution& execution);

Classifier train_on(const std::vector<Counts>& classes, const ClassifierOptions& options,
                    const Execution& execution);

}  // namespace mixinfer
