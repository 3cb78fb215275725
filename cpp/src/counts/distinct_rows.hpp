#pragma once

#include "counts/row_reader.hpp"

namespace mixinfer {

/// The distinct rows, in an order that depends on their contents alone, with their frequencies
/// summed. `places` receives the new place of each old row.
SparseRows distinct_rows(const RowReader& rows, const VectorView& frequencies, IntVector& places,
                         const Execution& execution);

/// The same, but rows that are distinct and in order already are not copied.
SparseRows distinct_rows(SparseRows rows, IntVector& places, const Execution& execution);

}  // namespace mixinfer
