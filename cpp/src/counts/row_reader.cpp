#include "counts/row_reader.hpp"

#include "numeric/parallel.hpp"
#include "numeric/require.hpp"

namespace mixinfer {

RowReader RowReader::of(const SparseRows& rows) {
  return {rows.rows(), rows.columns, std::ssize(rows.cells),
          [&rows](Index i, std::vector<Cell>& /*space*/) { return rows.row(i); }};
}

void require_table_width(Index columns) {
  require(columns >= 2, "counts need a column for each of at least 2 categories; got ", columns);
  require<LimitExceeded>(columns <= kMaxCategories, "counts may have at most ", kMaxCategories,
                         " categories; got ", columns);
}

void for_each_block(const RowReader& reader, const Blocks& blocks, const Execution& execution,
                    const std::function<void(Index, Index, const Execution&)>& body) {
  const Index work = reader.cells + reader.rows * blocks.overhead;
  const Index count = std::min(reader.rows, work / blocks.cells + 1);
  std::vector<std::exception_ptr> failures(count);
  const Loop loop{count, blocks.stage, 2e-9 * static_cast<double>(work)};
  parallel_for(loop, execution, [&](Index block, const Execution& inner) {
    const Index first = block * reader.rows / count;
    const Index last = (block + 1) * reader.rows / count;
    try {
      reader.check(first, last);
      body(first, last, inner);
    } catch (const InvalidInput&) {
      failures[block] = std::current_exception();
    }
  });
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace mixinfer
