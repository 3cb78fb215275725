#include "counts/information/node_batch.hpp"

#include <array>
#include <bit>

#include "counts/information/complex_pack.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

/// The complex numbers kept for each node, in two rows each. After the first two come the kernel
/// times the sums over cluster sizes of mass times: psi^m, m psi^m and m^2 psi^m; m psi^(m - 1) and
/// m^2 psi^(m - 1); m (m - 1) psi^(m - 2). Last are those three for the pair in hand.
enum Slot : Index { kKernel, kShift, kConstant, kLinear = 5, kQuadratic = 7, kPair, kSlots = 11 };

template <int Lanes>
MIXINFER_INLINE ComplexPack<Lanes> read(const Matrix& nodes, Index slot, Index column) {
  return {&nodes(2 * slot, column), &nodes(2 * slot + 1, column)};
}

template <int Lanes>
MIXINFER_INLINE void write(const ComplexPack<Lanes>& value, Matrix& nodes, Index slot,
                           Index column) {
  value.store(&nodes(2 * slot, column), &nodes(2 * slot + 1, column));
}

}  // namespace

NodeBatch::NodeBatch(const SubsetTerm& term, const ClusterSizes& sizes)
    : term_(term),
      nodes_(Matrix::Zero(2 * kSlots, kSize)),
      frequencies_(Matrix::Zero(term.blend.size(), kSize)),
      deviations_(2 * kSize, padded(term.blend.centre.size())),
      weighted_(2 * kSize, deviations_.cols() + kMaxLanes) {
  const Index k = term.blend.centre.size();
  pairs_.resize(term.blend.size() * (term.blend.size() - 1) / 2);
  for (PairMoments& pair : pairs_) pair.counts = zeros(k + 2, k);
  std::int64_t reached = 2;
  double total = 0;
  for (const SizeClass& size : sizes) {
    const double mass = term.blend.mass(size);
    const auto trials = static_cast<double>(size.trials);
    total += mass;
    if (size.trials == 1) {
      single_mass_ = mass;
    } else if (mass * trials * trials > kEpsilon * kEpsilon * total) {
      powers_.push_back({size.trials - reached, trials, mass});
      bits_ =
          std::max<int>(bits_, std::bit_width(static_cast<std::uint64_t>(size.trials - reached)));
      reached = size.trials;
    }
  }
}

void NodeBatch::add(std::span<const Index> node, std::complex<double> kernel,
                    std::complex<double> mean_shift) {
  nodes_.col(count_).head<4>() << kernel.real(), kernel.imag(), mean_shift.real(),
      mean_shift.imag();
  for (Index axis = 0; axis < std::ssize(node); ++axis) {
    frequencies_(axis, count_) = term_.lattice->step() * static_cast<double>(node[axis]);
  }
  if (++count_ == kSize) flush();
}

// Powers are kept less 1, and so lose nothing even where m is 1e9 and psi is within 1e-9 of 1.
template <int Lanes>
MIXINFER_INLINE void NodeBatch::sum_sizes() {
  using Complex = ComplexPack<Lanes>;
  const Complex one(1.0, 0.0);
  std::array<Complex, 64> squares;
  for (Index i = 0; i < count_; i += Lanes) {
    squares[0] = read<Lanes>(nodes_, kShift, i);
    for (int bit = 1; bit < bits_; ++bit)
      squares[bit] = squares[bit - 1].compounded(squares[bit - 1]);
    Complex power;
    Complex zeroth;
    Complex first;
    Complex pairs;
    for (const Power& size : powers_) {
      for (auto gap = static_cast<std::uint64_t>(size.gap); gap != 0; gap &= gap - 1) {
        power = power.compounded(squares[std::countr_zero(gap)]);
      }
      const Complex term = (one + power) * size.mass;
      zeroth = zeroth + term;
      first = first + term * size.trials;
      pairs = pairs + term * (size.trials * (size.trials - 1));
    }
    const Complex kernel = read<Lanes>(nodes_, kKernel, i);
    const Complex psi = one + squares[0];
    const Complex sums[] = {zeroth, first, first + pairs};
    for (Index n = 0; n < 3; ++n) {
      const Complex linear = kernel * (sums[n] * psi + one * single_mass_);
      write(linear * psi, nodes_, kConstant + n, i);
      if (n > 0) write(linear, nodes_, kLinear + n - 1, i);
    }
    write(kernel * pairs, nodes_, kQuadratic, i);
  }
}

/// Adds to the pair's sums of sizes, and sets `weighted_` so that its cross product with
/// `deviations_` is the real part of the rest.
template <int Lanes>
MIXINFER_INLINE void NodeBatch::weigh(Index a, Index b, PairMoments& moments) {
  using Complex = ComplexPack<Lanes>;
  Complex sums[3];
  for (Index i = 0; i < count_; i += Lanes) {
    Complex first(term_.blend.shares[a], 0.0);
    Complex second(term_.blend.shares[b], 0.0);
    first.im.load(&frequencies_(a, i));
    second.im.load(&frequencies_(b, i));
    const Complex both = first * second;
    for (Index n = 0; n < 3; ++n) {
      sums[n] = sums[n] + both * read<Lanes>(nodes_, kConstant + n, i);
      write(both * read<Lanes>(nodes_, kLinear + n, i), nodes_, kPair + n, i);
    }
  }
  for (Index n = 0; n < 3; ++n) moments.sizes[n] += sums[n].re.sum();

  const Index k = moments.counts.cols();
  const double* factors = &nodes_(2 * kPair, 0);
  for (Index i = 0; i < count_; ++i, ++factors) {
    const Complex factor(factors[4 * kSize], factors[5 * kSize]);
    const double* from = &deviations_(2 * i, 0);
    const double* from_imaginary = &deviations_(2 * i + 1, 0);
    double* real = &weighted_(2 * i, 0);
    double* imaginary = &weighted_(2 * i + 1, 0);
    for (Index j = 0; j < k; j += Lanes) {
      Complex product = factor * Complex(from + j, from_imaginary + j);
      product.im.lanes = -product.im.lanes;
      product.store(real + j, imaginary + j);
    }
    for (Index n = 0; n < 2; ++n) {
      real[k + n] = factors[2 * n * kSize];
      imaginary[k + n] = -factors[(2 * n + 1) * kSize];
    }
  }
}

void NodeBatch::flush() {
  nodes_.topRightCorner(4, kSize - count_).setZero();
  vectorized([&](auto lanes) { sum_sizes<decltype(lanes)::value>(); });
  PairMoments* pair = pairs_.data();
  for (Index b = 1; b < term_.blend.size(); ++b) {
    for (Index a = 0; a < b; ++a, ++pair) {
      vectorized([&](auto lanes) { weigh<decltype(lanes)::value>(a, b, *pair); });
      add_lower_cross_product(weighted_.topLeftCorner(2 * count_, pair->counts.rows()),
                              deviations_.topLeftCorner(2 * count_, pair->counts.cols()),
                              pair->counts);
    }
  }
  count_ = 0;
}

std::vector<PairMoments> NodeBatch::finish() {
  if (count_ > 0) flush();
  return std::move(pairs_);
}

}  // namespace mixinfer
