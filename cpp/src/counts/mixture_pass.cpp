#include "counts/mixture_pass.hpp"

#include <algorithm>

#include "counts/component_lines.hpp"
#include "counts/mixture_kernels.hpp"
#include "counts/strip_pass.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

using kernels::kPanelRows;

constexpr double kLeastDensityForPanels = 0.2;
constexpr std::uint32_t kLargestExactFloat = 1 << 24;
constexpr double kSecondsPerChunk = 150e-6;
constexpr Index kMaxChunks = 64;
// Stands in for log(0): times a count of 0 it is 0, and times any other it is unmistakable.
constexpr double kLogOfZero = -1e290;

Index panel_count(const SparseRows& rows) { return (rows.rows() + kPanelRows - 1) / kPanelRows; }

Index rows_in_panel(const SparseRows& rows, Index panel) {
  return std::min(kPanelRows, rows.rows() - panel * kPanelRows);
}

bool is_dense(const SparseRows& rows) {
  const double all_cells = static_cast<double>(rows.rows()) * static_cast<double>(rows.columns);
  return static_cast<double>(rows.cells.size()) >= kLeastDensityForPanels * all_cells;
}

std::vector<float> panels_of(const SparseRows& rows) {
  std::vector<float> panels;
  if (!is_dense(rows)) return panels;
  reserve_large(panels, padded(rows.rows()) * rows.columns);
  for (Index panel = 0; panel < panel_count(rows); ++panel) {
    const Index count = rows_in_panel(rows, panel);
    panels.resize(panels.size() + padded(count) * rows.columns);
    float* values = &panels[panel * kPanelRows * rows.columns];
    for (Index i = 0; i < count; ++i) {
      for (const Cell cell : rows.row(panel * kPanelRows + i)) {
        if (cell.count > kLargestExactFloat) return {};
        values[cell.column * padded(count) + i] = static_cast<float>(cell.count);
      }
    }
  }
  return panels;
}

}  // namespace

/// One set of coefficients, arranged for the kernels.
struct MixturePass::Pass : ComponentLines {
  Pass(const SparseRows& features, std::span<const float> dense_panels,
       const VectorView& component_offsets)
      : ComponentLines(component_offsets.size()),
        rows(features),
        panels(dense_panels),
        offsets(component_offsets.data()) {}

  bool dense() const { return !panels.empty(); }
  Index table_size() const { return padded(rows.columns * (dense() ? components : stride)); }
  Index joint_size() const { return components * kPanelRows; }

  /// Copies coefficients into the kernels' order.
  void load(const MatrixView& given, double* table) {
    coefficients = table;
    if (!dense()) return arrange(given, table);
    Matrix::Map(table, components, rows.columns) = given;
  }

  /// Copies sums back from the kernels' order.
  void store(const double* table, Eigen::Ref<Matrix>& sums) const {
    if (!dense()) return collect(table, sums);
    sums = Matrix::Map(table, components, rows.columns);
  }

  /// Calls whichever kernel suits the storage, as `kernel(panel, lanes)`.
  template <class Dense, class Sparse>
  void on_panel(Index panel, const Dense& dense_kernel, const Sparse& sparse_kernel) const {
    const Index first = panel * kPanelRows;
    const Index count = rows_in_panel(rows, panel);
    if (dense()) {
      const kernels::DensePanel x{&panels[first * rows.columns], padded(count), rows.columns};
      vectorized([&](auto lanes) { inlined(dense_kernel, x, lanes); });
    } else {
      const kernels::SparsePanel x{rows, first, count, stride};
      across([&](auto lanes) { inlined(sparse_kernel, x, lanes); });
    }
  }

  void find_joint(Index panel, double* joint) const {
    on_panel(
        panel,
        [&](kernels::DensePanel x, auto lanes) {
          kernels::dense_joint<decltype(lanes)::value>(x, components, coefficients, offsets, joint);
        },
        [&](kernels::SparsePanel x, auto lanes) {
          kernels::sparse_joint<decltype(lanes)::value>(x, components, coefficients, offsets,
                                                        joint);
          for (Index l = 0; l < components; ++l) {
            std::fill(joint + l * kPanelRows + x.count, joint + l * kPanelRows + padded(x.count),
                      0);
          }
        });
  }

  double add_panel(Index panel, double* joint, double* sums, double* mass) const {
    find_joint(panel, joint);
    const double loglik = kernels::weigh_panel(&rows.frequency[panel * kPanelRows],
                                               rows_in_panel(rows, panel), components, joint, mass);
    on_panel(
        panel,
        [&](kernels::DensePanel x, auto lanes) {
          kernels::dense_sums<decltype(lanes)::value>(x, components, joint, sums);
        },
        [&](kernels::SparsePanel x, auto lanes) {
          kernels::sparse_sums<decltype(lanes)::value>(x, components, joint, sums);
        });
    return loglik;
  }

  const SparseRows& rows;
  std::span<const float> panels;
  const double* offsets;
  const double* coefficients = nullptr;
};

MixturePass::MixturePass(const SparseRows& rows) : rows_(rows) {}
MixturePass::~MixturePass() = default;

double MixturePass::run(const MatrixView& coefficients, const VectorView& offsets,
                        Eigen::Ref<Matrix> sums, Eigen::Ref<Vector> mass,
                        const Execution& execution) const {
  std::call_once(prepared_, [&] {
    panels_ = panels_of(rows_);
    if (panels_.empty() && StripPass::suits(rows_)) strips_ = std::make_unique<StripPass>(rows_);
  });
  const double time = seconds(offsets.size());
  if (strips_) return strips_->run(coefficients, offsets, sums, mass, time, execution);
  Pass pass(rows_, panels_, offsets);
  const Index panels = panel_count(rows_);
  // Each chunk has sums of its own, which must stay small beside its share of the cells.
  const Index affordable =
      std::min({static_cast<Index>(time / kSecondsPerChunk), panels, kMaxChunks,
                std::ssize(rows_.cells) / (16 * rows_.columns + 1)});
  const Index chunks = std::max<Index>(1, affordable);

  // A chunk's space holds its sums, its masses, its log-likelihood and one panel's memberships.
  const Index mass_at = pass.table_size();
  const Index loglik_at = mass_at + pass.components;
  const Index totals_size = padded(loglik_at + 1);
  const Index chunk_size = totals_size + pass.joint_size();
  ScratchPool::Loan loan(scratch_, chunks * chunk_size + pass.table_size());
  double* space = loan.data();
  pass.load(coefficients, space + chunks * chunk_size);

  const auto run_chunk = [&](Index chunk, const Execution& inner) {
    double* own = space + chunk * chunk_size;
    std::fill_n(own, totals_size, 0.0);
    const Index first = chunk * panels / chunks;
    for (Index panel = first; panel < (chunk + 1) * panels / chunks; ++panel) {
      if ((panel - first) % 32 == 31) inner.checkpoint();
      own[loglik_at] += pass.add_panel(panel, own + totals_size, own, own + mass_at);
    }
  };
  if (chunks == 1) {
    run_chunk(0, execution);
  } else {
    parallel_for({.tasks = chunks, .seconds = time}, execution, run_chunk);
  }
  for (Index chunk = 1; chunk < chunks; ++chunk) {
    Vector::Map(space, totals_size) += Vector::Map(space + chunk * chunk_size, totals_size);
  }
  pass.store(space, sums);
  mass = Vector::Map(space + mass_at, pass.components);
  return space[loglik_at];
}

Matrix MixturePass::log_joint(const MatrixView& coefficients, const VectorView& offsets,
                              const Execution& execution) const {
  // Lines for one component would only quadruple its table.
  if (offsets.size() == 1) {
    return Matrix::NullaryExpr(rows_.rows(), 1, [&](Index i, Index /*component*/) {
      double sum = offsets[0];
      for (const Cell cell : rows_.row(i)) sum += cell.count * coefficients(0, cell.column);
      return sum;
    });
  }
  Pass pass(rows_, {}, offsets);
  Vector space(pass.table_size() + pass.joint_size());
  pass.load(coefficients, space.data());
  space.head(pass.table_size()) = space.head(pass.table_size()).cwiseMax(kLogOfZero);
  double* joint = space.data() + pass.table_size();

  Matrix result(rows_.rows(), pass.components);
  for (Index panel = 0; panel < panel_count(rows_); ++panel) {
    if (panel % 32 == 31) execution.checkpoint();
    pass.find_joint(panel, joint);
    for (Index i = 0; i < rows_in_panel(rows_, panel); ++i) {
      for (Index l = 0; l < pass.components; ++l) {
        const double value = joint[l * kPanelRows + i];
        result(panel * kPanelRows + i, l) = value < kLogOfZero / 2 ? -kInfinity : value;
      }
    }
  }
  return result;
}

double MixturePass::seconds(Index components) const {
  const auto s = static_cast<double>(components);
  const auto rows = static_cast<double>(rows_.rows());
  const auto columns = static_cast<double>(rows_.columns);
  const double products = !is_dense(rows_) ? static_cast<double>(rows_.cells.size()) *
                                                 static_cast<double>(padded(components)) * 0.2
                                           : rows * columns * (s + 1) * 0.045;
  return 1e-9 * (100 + products + rows * (s + 1) + 2 * columns * s);
}

}  // namespace mixinfer
