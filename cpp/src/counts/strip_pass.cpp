#include "counts/strip_pass.hpp"

#include <numeric>

#include "counts/component_lines.hpp"
#include "counts/mixture_kernels.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

using Link = StripPass::Link;

constexpr Index kStripColumns = 256;

/// For each link, adds its count times the line of `from` at one end to that of `to` at the other.
template <std::uint32_t Link::* From, std::uint32_t Link::* To>
void add_along(std::span<const Link> links, const ComponentLines& lines, const double* from,
               double* to) {
  lines.across([links, from, to, stride = lines.stride](auto lanes) {
    constexpr int kLanes = decltype(lanes)::value;
    for (Index l = 0; l < stride; l += kLanes) {
      for (const Link link : links) {
        double* target = to + link.*To * stride + l;
        Pack<kLanes> term;
        Pack<kLanes> sum;
        term.load(from + link.*From * stride + l);
        sum.load(target);
        sum.lanes += static_cast<double>(link.count) * term.lanes;
        sum.store(target);
      }
    }
  });
}

/// Turns each row's line of sums into its memberships times its frequency, adds these to `mass`,
/// and returns the log-likelihood.
double weigh_rows(const SparseRows& rows, const ComponentLines& lines, const VectorView& offsets,
                  double* by_row, double* panel, double* mass) {
  auto joint = Matrix::Map(panel, lines.components, kernels::kPanelRows);
  double loglik = 0;
  for (Index first = 0; first < rows.rows(); first += joint.cols()) {
    const Index count = std::min(joint.cols(), rows.rows() - first);
    double* own = by_row + first * lines.stride;
    lines.collect(own, joint.leftCols(count));
    joint.leftCols(count).colwise() += offsets;
    joint.middleCols(count, padded(count) - count).setZero();
    loglik += kernels::weigh_panel(&rows.frequency[first], count, lines.components, panel, mass);
    lines.arrange(joint.leftCols(count), own);
  }
  return loglik;
}

}  // namespace

bool StripPass::suits(const SparseRows& rows) {
  constexpr Index kColumnsInCache = 8192;
  return rows.columns > std::max(kColumnsInCache, 2 * rows.rows());
}

StripPass::StripPass(const SparseRows& rows)
    : rows_(rows),
      links_(large_vector(std::ssize(rows.cells), Link{})),
      starts_((rows.columns + kStripColumns - 1) / kStripColumns + 1) {
  for (const Cell cell : rows.cells) ++starts_[cell.column / kStripColumns + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<Index> next = starts_;
  for (Index i = 0; i < rows.rows(); ++i) {
    for (const Cell cell : rows.row(i)) {
      links_[next[cell.column / kStripColumns]++] = {
          static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(cell.column % kStripColumns),
          cell.count};
    }
  }
}

double StripPass::run(const MatrixView& coefficients, const VectorView& offsets,
                      Eigen::Ref<Matrix> sums, Eigen::Ref<Vector> mass, double seconds,
                      const Execution& execution) const {
  constexpr Index kMostParts = 8;
  constexpr double kSecondsPerPart = 300e-6;
  const ComponentLines lines(offsets.size());
  // Each part has a line for every row, which must stay few beside its share of the cells.
  const Index parts = std::clamp<Index>(std::min(static_cast<Index>(seconds / kSecondsPerPart),
                                                 std::ssize(links_) / (16 * rows_.rows() + 1)),
                                        1, kMostParts);
  const Index rows_size = padded(rows_.rows() * lines.stride);
  const Index part_size = rows_size + kStripColumns * lines.stride;
  ScratchPool::Loan loan(scratch_, parts * part_size + lines.components * kernels::kPanelRows);
  double* space = loan.data();

  const auto for_each_strip = [&](const auto& start_part, const auto& visit) {
    parallel_for({.tasks = parts, .seconds = seconds / 2}, execution,
                 [&](Index part, const Execution& inner) {
                   double* own = space + part * part_size;
                   start_part(own);
                   for (Index strip = part * strips() / parts;
                        strip < (part + 1) * strips() / parts; ++strip) {
                     if (strip % 256 == 255) inner.checkpoint();
                     const Index first = strip * kStripColumns;
                     visit(links_of(strip), first, std::min(kStripColumns, rows_.columns - first),
                           own, own + rows_size);
                   }
                 });
  };
  for_each_strip([&](double* by_row) { std::fill_n(by_row, rows_size, 0.0); },
                 [&](auto links, Index first, Index width, double* by_row, double* by_column) {
                   lines.arrange(coefficients.middleCols(first, width), by_column);
                   add_along<&Link::column, &Link::row>(links, lines, by_column, by_row);
                 });
  for (Index part = 1; part < parts; ++part) {
    Vector::Map(space, rows_size) += Vector::Map(space + part * part_size, rows_size);
  }
  mass.setZero();
  const double loglik =
      weigh_rows(rows_, lines, offsets, space, space + parts * part_size, mass.data());
  for_each_strip([](double* /*by_row*/) {},
                 [&](auto links, Index first, Index width, double* /*by_row*/, double* by_column) {
                   std::fill_n(by_column, width * lines.stride, 0.0);
                   add_along<&Link::row, &Link::column>(links, lines, space, by_column);
                   lines.collect(by_column, sums.middleCols(first, width));
                 });
  return loglik;
}

}  // namespace mixinfer
