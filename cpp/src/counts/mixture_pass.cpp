#include "counts/mixture_pass.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "counts/mixture_kernels.hpp"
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

/// `size` doubles from `scratch`, starting on a cache line.
double* aligned_space(std::vector<double>& scratch, Index size) {
  if (std::ssize(scratch) < size + kMaxLanes) scratch.resize(size + kMaxLanes);
  void* start = scratch.data();
  std::size_t room = scratch.size() * sizeof(double);
  return static_cast<double*>(std::align(kMaxLanes * sizeof(double), 1, start, room));
}

/// Keeps a lambda inside the vector kernel that calls it, under Clang too.
template <class Kernel, class... Arguments>
MIXINFER_INLINE void inlined(const Kernel& kernel, const Arguments&... arguments) {
  kernel(arguments...);
}

}  // namespace

/// One set of coefficients, arranged for the kernels.
struct MixturePass::Pass {
  Pass(const SparseRows& features, std::span<const float> dense_panels,
       const VectorView& component_offsets)
      : rows(features),
        panels(dense_panels),
        components(component_offsets.size()),
        stride(components <= 4 ? 4 : padded(components)),
        offsets(component_offsets.data()) {}

  bool dense() const { return !panels.empty(); }
  Index table_size() const { return padded(rows.columns * (dense() ? components : stride)); }
  Index joint_size() const { return components * kPanelRows; }

  /// Copies coefficients into the kernels' order.
  void arrange(const MatrixView& given, double* table) {
    coefficients = table;
    if (dense()) {
      Matrix::Map(table, components, rows.columns) = given;
      return;
    }
    // Spare lanes repeat the last component; nothing reads their results.
    for_lines_of_components([&](Index first, auto width, auto step) {
      constexpr Index kWidth = decltype(width)::value;
      std::array<const double*, kWidth> lines{};
      for (Index l = 0; l < kWidth; ++l)
        lines[l] = given.row(std::min(first + l, components - 1)).data();
      const Index columns = rows.columns;
      MIXINFER_SIMD
      for (Index j = 0; j < columns; ++j) {
        MIXINFER_UNROLL
        for (Index l = 0; l < kWidth; ++l) table[j * step + first + l] = lines[l][j];
      }
    });
  }

  /// Copies sums back from the kernels' order.
  void collect(const double* table, Eigen::Ref<Matrix>& sums) const {
    if (dense()) {
      sums = Matrix::Map(table, components, rows.columns);
      return;
    }
    // Spare lanes come first, so that the last component overwrites them.
    for_lines_of_components([&](Index first, auto width, auto step) {
      constexpr Index kWidth = decltype(width)::value;
      std::array<double*, kWidth> lines{};
      for (Index l = 0; l < kWidth; ++l)
        lines[l] = sums.row(std::min(first + l, components - 1)).data();
      const Index columns = rows.columns;
      MIXINFER_SIMD
      for (Index j = 0; j < columns; ++j) {
        MIXINFER_UNROLL
        for (Index l = kWidth - 1; l >= 0; --l) lines[l][j] = table[j * step + first + l];
      }
    });
  }

  /// Calls `copy(first, width, stride)` on each group of components. With a constant stride, the
  /// compiler transposes in vector registers.
  template <class Copy>
  void for_lines_of_components(const Copy& copy) const {
    vectorized([&] {
      constexpr std::integral_constant<Index, 4> kFour;
      constexpr std::integral_constant<Index, kMaxLanes> kWhole;
      if (stride == kFour) return inlined(copy, 0, kFour, kFour);
      if (stride == kWhole) return inlined(copy, 0, kWhole, kWhole);
      for (Index first = 0; first < stride; first += kWhole) inlined(copy, first, kWhole, stride);
    });
  }

  /// Calls whichever kernel suits the storage, as `kernel(panel, lanes)`.
  template <class Dense, class Sparse>
  void on_panel(Index panel, const Dense& dense_kernel, const Sparse& sparse_kernel) const {
    const Index first = panel * kPanelRows;
    const Index count = rows_in_panel(rows, panel);
    vectorized([&](auto lanes) {
      const kernels::SparsePanel sparse{rows, first, count, stride};
      if (dense()) {
        inlined(dense_kernel,
                kernels::DensePanel{&panels[first * rows.columns], padded(count), rows.columns},
                lanes);
      } else if (stride == 4) {
        inlined(sparse_kernel, sparse,
                std::integral_constant<int, std::min(4, decltype(lanes)::value)>{});
      } else {
        inlined(sparse_kernel, sparse, lanes);
      }
    });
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
    const Index count = rows_in_panel(rows, panel);
    alignas(64) double frequency[kPanelRows];
    std::fill_n(frequency + padded(count) - kMaxLanes, kMaxLanes, 0.0);
    std::copy_n(&rows.frequency[panel * kPanelRows], count, frequency);
    const double loglik = vectorized([&](auto lanes) {
      return kernels::weigh_memberships<decltype(lanes)::value>(frequency, padded(count),
                                                                components, joint, mass);
    });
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
  Index components;
  Index stride;
  const double* offsets;
  const double* coefficients = nullptr;
};

MixturePass::MixturePass(const SparseRows& rows) : rows_(rows) {}

std::span<const float> MixturePass::panels() const {
  std::call_once(panels_made_, [&] { panels_ = panels_of(rows_); });
  return panels_;
}

double MixturePass::run(const MatrixView& coefficients, const VectorView& offsets,
                        Eigen::Ref<Matrix> sums, Eigen::Ref<Vector> mass,
                        std::vector<double>& scratch, const Execution& execution) const {
  Pass pass(rows_, this->panels(), offsets);
  const Index panels = panel_count(rows_);
  const double time = seconds(pass.components);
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
  double* space = aligned_space(scratch, chunks * chunk_size + pass.table_size());
  pass.arrange(coefficients, space + chunks * chunk_size);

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
  pass.collect(space, sums);
  mass = Vector::Map(space + mass_at, pass.components);
  return space[loglik_at];
}

Matrix MixturePass::log_joint(const MatrixView& coefficients, const VectorView& offsets,
                              const Execution& execution) const {
  Pass pass(rows_, {}, offsets);
  Vector space(pass.table_size() + pass.joint_size());
  pass.arrange(coefficients, space.data());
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
