#include "means/rows.hpp"

#include <bit>
#include <cmath>
#include <tuple>

#include "numeric/elementary.hpp"

namespace mixinfer {
namespace {

constexpr Block::Buffer kOnes = [] {
  Block::Buffer ones{};
  ones.fill(1);
  return ones;
}();

const double* entries(const Vector& column, Index first, const double* absent) {
  return column.size() == 0 ? absent : column.data() + first;
}

auto key(const Row& row) { return std::tuple(row.rate(), row.exposure, row.censored, row.x); }

std::vector<Row> rows_of(const Sample& sample) {
  std::vector<Row> rows;
  rows.reserve(sample.values.size());
  for (Index first = 0; first < sample.values.size(); first += Block::kSize) {
    const Block block(sample, first);
    for (Index i = 0; i < block.size; ++i) {
      if (block.counts[i] > 0) rows.push_back(block[i]);
    }
  }
  return rows;
}

/// Numbers the distinct keys in order of arrival. The standard hash map is four times slower.
class KeyIndex {
 public:
  using Key = std::array<double, 3>;

  std::size_t find_or_add(const Key& key) {
    std::size_t& slot = slot_of(key);
    if (slot != kEmpty) return slot;
    slot = keys_.size();
    keys_.push_back(key);
    if (4 * keys_.size() > slots_.size()) {
      slots_.assign(4 * slots_.size(), kEmpty);
      for (std::size_t i = 0; i < keys_.size(); ++i) slot_of(keys_[i]) = i;
    }
    return keys_.size() - 1;
  }

 private:
  static constexpr std::size_t kEmpty = -1;

  std::size_t& slot_of(const Key& key) {
    std::uint64_t hash = 0;
    for (const double part : key) {
      hash ^= std::bit_cast<std::uint64_t>(part);
      hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
    }
    for (std::size_t at = hash >> 32;; ++at) {
      std::size_t& slot = slots_[at & (slots_.size() - 1)];
      if (slot == kEmpty || keys_[slot] == key) return slot;
    }
  }

  std::vector<Key> keys_;
  std::vector<std::size_t> slots_ = std::vector<std::size_t>(1024, kEmpty);
};

/// The moments of the rows in one cell, about the first of them.
class Cell {
 public:
  Cell(const Row& first, double rate)
      : first_(first), origin_(rate), per_unit_(rate == 0 ? 1 : 1 / std::abs(rate)) {}

  void add(const Row& row, double rate) {
    const double u = (rate - origin_) * per_unit_;
    const double v = row.exposure - first_.exposure;
    rates_ = {std::min(rates_.low, rate), std::max(rates_.high, rate)};
    count_ += row.count;
    u_ += row.count * u;
    uu_ += row.count * u * u;
    uuu_ += row.count * u * u * u;
    v_ += row.count * v;
    uv_ += row.count * u * v;
  }

  /// Each node's exposure lies on the regression of exposure on rate.
  void append_nodes(std::vector<Row>& nodes) const {
    const double mean = u_ / count_;
    const double variance = uu_ / count_ - mean * mean;
    const double mean_exposure = first_.exposure + v_ / count_;
    const auto append = [&](double offset, double exposure, double share) {
      const double rate =
          std::clamp(origin_ + (mean + offset) / per_unit_, rates_.low, rates_.high);
      nodes.push_back({rate * exposure, exposure, first_.censored, share * count_});
    };
    if (!(variance > 1e-28 + 1e-12 * mean * mean)) return append(0, mean_exposure, 1);
    const double third = uuu_ / count_ - mean * (3 * variance + mean * mean);
    const double centre = third / (2 * variance);
    const double radius = std::sqrt(variance + centre * centre);
    const double slope = (uv_ - mean * v_) / (count_ * variance);
    for (const double side : {-1.0, 1.0}) {
      const double offset = centre + side * radius;
      const double share = (1 - side * centre / radius) / 2;
      const double exposure = std::max(mean_exposure + slope * offset, mean_exposure / 2);
      if (share > 0) append(offset, exposure, share);
    }
  }

 private:
  Row first_;
  double origin_;
  double per_unit_;
  Interval rates_{kInfinity, -kInfinity};
  double count_ = 0, u_ = 0, uu_ = 0, uuu_ = 0, v_ = 0, uv_ = 0;
};

}  // namespace

Block::Block(const Sample& sample, Index first)
    : RowSpan{sample.values.data() + first, entries(sample.exposure, first, kOnes.data()),
              entries(sample.censored, first, nullptr),
              std::min(kSize, sample.values.size() - first)},
      counts(entries(sample.frequencies, first, kOnes.data())) {}

Rows::Rows(const Sample& sample, const Execution& execution) : Rows(rows_of(sample), execution) {}

Rows::Rows(std::vector<Row> rows, const Execution& execution) {
  std::uint16_t comparisons = 0;
  const auto precedes = [&](const Row& a, const Row& b) {
    if (++comparisons == 0) execution.checkpoint();
    return key(a) < key(b);
  };
  if (!std::ranges::is_sorted(rows, precedes)) std::ranges::sort(rows, precedes);
  for (const Row& row : rows) {
    if (size_ > 0 && key(rows[size_ - 1]) == key(row)) {
      rows[size_ - 1].count += row.count;
    } else {
      rows[size_++] = row;
    }
  }
  table_.resize(4, padded(size_));
  for (Index i = 0; i < table_.cols(); ++i) {
    const Row& row = rows[std::min(i, size_ - 1)];
    table_.col(i) << row.x, row.exposure, row.censored, i < size_ ? row.count : 0;
    censored_ = censored_ || row.censored != 0;
    plain_ = plain_ && !censored_ && row.exposure == rows[0].exposure;
  }
}

Index Rows::find(const Row& row) const {
  Index first = 0;
  for (Index last = size_ - 1; first < last;) {
    const Index middle = (first + last) / 2;
    if (key((*this)[middle]) < key(row)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

Sample Rows::to_sample() const {
  const auto column = [&](Index field) { return Vector(table_.row(field).head(size_)); };
  return {column(0), censored_ ? column(2) : Vector(), column(1), column(3)};
}

std::optional<Sample> tabulate(const Sample& sample, const Execution& execution) {
  const std::size_t most = std::min<Index>(sample.values.size() / 3, 1 << 16);
  KeyIndex index;
  std::vector<Row> rows;
  for (Index first = 0; first < sample.values.size(); first += Block::kSize) {
    execution.checkpoint();
    const Block block(sample, first);
    for (Index i = 0; i < block.size; ++i) {
      const Row row = block[i];
      const std::size_t at = index.find_or_add({row.x, row.exposure, row.censored});
      if (at == most) return std::nullopt;
      if (at == rows.size()) rows.push_back({row.x, row.exposure, row.censored, 0});
      rows[at].count += row.count;
    }
  }
  std::erase_if(rows, [](const Row& row) { return row.count == 0; });
  if (rows.empty()) return std::nullopt;
  return Rows(std::move(rows), execution).to_sample();
}

std::optional<Rows> condense(const Sample& sample, const FamilyModel& family, double cell_width,
                             const Execution& execution) {
  // Only the mean exposure of a cell is kept, so cells are narrower in that direction.
  const double exposure_width = cell_width / 2;
  const std::size_t most = sample.values.size() / 4;
  KeyIndex index;
  std::vector<Cell> cells;
  Block::Buffer rates, places, layers, exposures;
  for (Index first = 0; first < sample.values.size(); first += Block::kSize) {
    execution.checkpoint();
    const Block block(sample, first);
    vectorized([&] {
      MIXINFER_SIMD
      for (Index i = 0; i < block.size; ++i) {
        rates[i] = block.x[i] / block.exposure[i];
        layers[i] = std::floor(simd::log(block.exposure[i]) / exposure_width);
        exposures[i] = simd::exp(layers[i] * exposure_width);
      }
    });
    family.to_scale(rates.data(), exposures.data(), block.size, places.data());
    vectorized([&] {
      MIXINFER_SIMD
      for (Index i = 0; i < block.size; ++i) places[i] = std::floor(places[i] / cell_width);
    });
    for (Index i = 0; i < block.size; ++i) {
      const Row row = block[i];
      if (row.count == 0) continue;
      const std::size_t at = index.find_or_add({places[i], layers[i], row.censored});
      if (at == most) return std::nullopt;
      if (at == cells.size()) cells.emplace_back(row, rates[i]);
      cells[at].add(row, rates[i]);
    }
  }
  std::vector<Row> nodes;
  for (const Cell& cell : cells) cell.append_nodes(nodes);
  return Rows(std::move(nodes), execution);
}

}  // namespace mixinfer
