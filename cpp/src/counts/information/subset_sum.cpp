// Walks a subset's lattice line by line. A node's complex probabilities are products of one table
// entry for each axis, so it costs multiplications only; most nodes are bounded and then skipped.
#include "counts/information/subset_sum.hpp"

#include <algorithm>
#include <cmath>

#include "counts/information/complex_pack.hpp"
#include "counts/information/node_batch.hpp"
#include "counts/information/routes.hpp"
#include "numeric/parallel.hpp"

namespace mixinfer {
namespace {

using Complex = std::complex<double>;

/// The least integer from `low` on that is `residue` modulo `t`.
Index first_congruent(Index low, Index residue, Index t) {
  return low + ((residue - low) % t + t) % t;
}

/// For each axis and each integer i within the radius: exp(i step log_ratios) - 1, called the
/// shifts, and the kernel Gamma(-e) weight^(i step).
class Tables {
 public:
  Tables(const Model& model, const SubsetTerm& term)
      : members_(term.blend.size()),
        radius_(term.radius),
        width_(padded(term.blend.centre.size())),
        middle_(radius_ / members_ + 1),
        line_width_(padded(2 * middle_) + kMaxLanes),
        centre_(Vector::Zero(width_)),
        shifts_((members_ - 1) * (radius_ + 2), 2 * width_) {
    const Blend& blend = term.blend;
    centre_.head(blend.centre.size()) = blend.centre;
    for (Index axis = 0; axis < members_; ++axis) {
      if (axis < members_ - 1) fill_shifts(axis, term.lattice->step() * blend.log_ratios.row(axis));
      const double angle = term.lattice->step() * std::log(model.weights()[blend.members[axis]] /
                                                           model.weights()[blend.members.back()]);
      for (Index i = 0; i <= radius_; ++i) {
        kernels_.push_back(term.lattice->gamma(axis, i) *
                           std::polar(1.0, angle * static_cast<double>(i)));
      }
    }
    fill_lines(blend.centre.size());
  }

  Index width() const { return width_; }
  Index line_width() const { return line_width_; }
  const double* centre() const { return centre_.data(); }

  Complex kernel(Index axis, Index i) const {
    const Complex value = kernels_[axis * (radius_ + 1) + std::abs(i)];
    return i < 0 ? std::conj(value) : value;
  }
  template <int Lanes>
  MIXINFER_INLINE ComplexPack<Lanes> shift(Index axis, Index i, Index category) const {
    const double* row = &shifts_(axis * (radius_ + 2) + std::abs(i), category);
    ComplexPack<Lanes> value(row, row + width_);
    value.im.lanes *= i < 0 ? -1.0 : 1.0;
    return value;
  }
  /// The last axis with shifts again, laid out along a line: for each category, a row of real parts
  /// and one of imaginary parts, at i, i + t, i + 2t and so on.
  const double* line(Index i) const {
    const Index place = i + middle_ * members_;
    return &lines_(place % members_, place / members_);
  }

 private:
  void fill_shifts(Index axis, const Vector& angles) {
    const Index first = axis * (radius_ + 2);
    shifts_.middleRows(first, 2).setZero();
    for (Index j = 0; j < angles.size(); ++j) {
      shifts_(first + 1, j) = -2 * std::pow(std::sin(angles[j] / 2), 2);
      shifts_(first + 1, width_ + j) = std::sin(angles[j]);
    }
    vectorized([&](auto lanes) {
      constexpr int kLanes = decltype(lanes)::value;
      for (Index i = 2; i <= radius_; ++i) {
        for (Index j = 0; j < width_; j += kLanes) {
          double* row = &shifts_(first + i, j);
          shift<kLanes>(axis, i / 2, j)
              .compounded(shift<kLanes>(axis, i - i / 2, j))
              .store(row, row + width_);
        }
      }
    });
  }

  void fill_lines(Index categories) {
    lines_ = Matrix::Zero(members_, 2 * categories * line_width_);
    for (Index i = members_ == 2 ? 0 : -radius_; i <= radius_; ++i) {
      const double* row = &shifts_((members_ - 2) * (radius_ + 2) + std::abs(i), 0);
      double* to = lines_.data() + (line(i) - lines_.data());
      for (Index j = 0; j < categories; ++j) {
        to[2 * j * line_width_] = row[j];
        to[(2 * j + 1) * line_width_] = i < 0 ? -row[width_ + j] : row[width_ + j];
      }
    }
  }

  Index members_;
  Index radius_;
  Index width_;
  Index middle_;
  Index line_width_;
  Vector centre_;
  Matrix shifts_;
  Matrix lines_;
  std::vector<Complex> kernels_;
};

/// One task's share of the nodes. Those with a negative first integer are the conjugates of others.
class Walk {
 public:
  Walk(const SubsetTerm& term, const Tables& tables, const ClusterSizes& sizes,
       const Execution& execution)
      : term_(term),
        tables_(tables),
        execution_(execution),
        members_(term.blend.size()),
        batch_(term, sizes),
        node_(members_),
        shifts_(Matrix::Zero(members_, 2 * tables.width())),
        line_(4, tables.line_width()) {}

  SubsetMoments run(Index task, Index tasks) {
    const Index radius = term_.radius;
    const double weight = term_.lattice->weight();
    if (members_ == 2) {
      const Index low = (radius + 1) * task / tasks;
      const Index high = (radius + 1) * (task + 1) / tasks - 1;
      for (const Index first : {low, low + 1}) sum_line({0, 0, weight}, first, high);
    } else {
      for (Index i = task; i <= radius; i += tasks) descend(0, i, {0, 0, weight});
    }
    return {batch_.finish(), skipped_ + term_.rounding * summed_};
  }

 private:
  /// What the integers chosen so far add up to.
  struct Prefix {
    Index positive;
    Index negative;
    Complex kernel;
  };

  void descend(Index axis, Index i, Prefix prefix) {
    node_[axis] = i;
    (i > 0 ? prefix.positive : prefix.negative) += std::abs(i);
    prefix.kernel *= tables_.kernel(axis, i);
    vectorized([&](auto lanes) {
      constexpr int kLanes = decltype(lanes)::value;
      for (Index j = 0; j < tables_.width(); j += kLanes) {
        double* row = &shifts_(axis + 1, j);
        shifted<kLanes>(axis, i, j).store(row, row + tables_.width());
      }
    });
    const Index low = first_congruent(prefix.negative - term_.radius, node_[0], members_);
    const Index high = term_.radius - prefix.positive;
    if (axis + 3 == members_) {
      sum_line(prefix, low, high);
    } else {
      for (Index next = low; next <= high; next += members_) descend(axis + 1, next, prefix);
    }
  }

  /// The shifts of the axes before this one, compounded with its own at i.
  template <int Lanes>
  MIXINFER_INLINE ComplexPack<Lanes> shifted(Index axis, Index i, Index category) const {
    const double* row = &shifts_(axis, category);
    return ComplexPack<Lanes>(row, row + tables_.width())
        .compounded(tables_.shift<Lanes>(axis, i, category));
  }

  /// Rows 0 and 1 of `line_` become the mean shift at each node of a line.
  template <int Lanes>
  MIXINFER_INLINE void fill_mean_shifts(Index first, Index count) {
    const Index width = tables_.width();
    const double* centre = tables_.centre();
    const double* before = &shifts_(members_ - 2, 0);
    double* moved = &shifts_(members_ - 1, 0);
    double real = 0;
    double imaginary = 0;
    MIXINFER_SIMD_SUM(real, imaginary)
    for (Index j = 0; j < width; ++j) {
      real += centre[j] * before[j];
      imaginary += moved[width + j] = centre[j] * before[width + j];
      moved[j] = centre[j] * (1 + before[j]);
    }
    const Index stride = tables_.line_width();
    const Index categories = term_.blend.centre.size();
    for (Index n = 0; n < count; n += Lanes) {
      ComplexPack<Lanes> by_real(real, imaginary);
      ComplexPack<Lanes> by_imaginary;
      const double* row = tables_.line(first) + n;
      for (Index j = 0; j < categories; ++j, row += 2 * stride) {
        const ComplexPack<Lanes> shift(row, row + stride);
        by_real = by_real + shift * moved[j];
        by_imaginary = by_imaginary + shift * moved[width + j];
      }
      by_real.re.lanes -= by_imaginary.im.lanes;
      by_real.im.lanes += by_imaginary.re.lanes;
      by_real.store(&line_(0, n), &line_(1, n));
    }
  }

  /// Row 2 becomes each node's bound, and row 3 the same without the decay, which rounding lacks.
  MIXINFER_INLINE void fill_bounds(Index count) {
    const double* real = &line_(0, 0);
    const double* imaginary = &line_(1, 0);
    double* bound = &line_(2, 0);
    double* undamped = &line_(3, 0);
    for (const NodeBound::Band& band : term_.bound.bands) {
      const bool first = &band == term_.bound.bands.data();
      MIXINFER_SIMD
      for (Index n = 0; n < count; ++n) {
        const double loss = std::abs(real[n] * (2 + real[n]) + imaginary[n] * imaginary[n]);
        const double size = band.level + band.slope * loss;
        const double decay = simd::exp(band.power * simd::log1p(loss < 0.999 ? -loss : -0.999));
        bound[n] = (first ? 0 : bound[n]) + size * decay;
        undamped[n] = (first ? 0 : undamped[n]) + size;
      }
    }
  }

  template <int Lanes>
  MIXINFER_INLINE void fill_deviations(Index i, Complex mean_shift, double* out) const {
    const ComplexPack<Lanes> less_mean(-mean_shift.real(), -mean_shift.imag());
    for (Index j = 0; j < tables_.width(); j += Lanes) {
      ComplexPack<Lanes> deviation = shifted<Lanes>(members_ - 2, i, j) + less_mean;
      Pack<Lanes> centre;
      centre.load(tables_.centre() + j);
      deviation.re.lanes *= centre.lanes;
      deviation.im.lanes *= centre.lanes;
      deviation.store(out + j, out + tables_.width() + j);
    }
  }

  /// The last axis but one takes first, first + t, ... up to `last`; the last axis balances it.
  void sum_line(const Prefix& prefix, Index first, Index last) {
    if (first > last) return;
    if (++lines_ % 16 == 0) execution_.checkpoint();
    const Index count = (last - first) / members_ + 1;
    vectorized([&](auto lanes) {
      fill_mean_shifts<decltype(lanes)::value>(first, padded(count));
      fill_bounds(padded(count));
    });
    const Lattice& lattice = *term_.lattice;
    const Index axis = members_ - 2;
    const double* moduli = lattice.moduli(axis);
    const double* last_moduli = lattice.moduli(axis + 1);
    const double modulus = std::sqrt(std::norm(prefix.kernel));
    for (Index n = 0, i = first; n < count; ++n, i += members_) {
      const Index balance = prefix.negative - prefix.positive - i;
      const Index length = prefix.positive + prefix.negative + std::abs(i) + std::abs(balance);
      const double copies = (axis == 0 ? i : node_[0]) > 0 ? 2 : 1;
      const double size = copies * modulus * moduli[std::abs(i)] * last_moduli[std::abs(balance)] *
                          lattice.pair_factor(length);
      if (size * line_(2, n) < term_.threshold) {
        skipped_ += size * line_(2, n);
        continue;
      }
      summed_ += size * line_(3, n);
      node_[axis] = i;
      node_[axis + 1] = balance;
      const Complex mean_shift(line_(0, n), line_(1, n));
      vectorized([&](auto lanes) {
        fill_deviations<decltype(lanes)::value>(i, mean_shift, batch_.next_deviations());
      });
      const Complex kernel = tables_.kernel(axis, i) * tables_.kernel(axis + 1, balance);
      batch_.add(node_, copies * prefix.kernel * kernel, mean_shift);
    }
  }

  const SubsetTerm& term_;
  const Tables& tables_;
  const Execution& execution_;
  Index members_;
  NodeBatch batch_;
  std::vector<Index> node_;
  /// Row l compounds the shifts of the axes before l; the last row is scratch.
  Matrix shifts_;
  Matrix line_;
  Index lines_ = 0;
  double skipped_ = 0;
  double summed_ = 0;
};

}  // namespace

SubsetMoments sum_subset(const Model& model, const ClusterSizes& sizes, const SubsetTerm& term,
                         const Execution& execution) {
  const Tables tables(model, term);
  const Index side = term.blend.size() * model.categories();
  const Index tasks = std::min(task_count(term.seconds / 2, side * side / 2), term.radius / 4 + 1);
  std::vector<SubsetMoments> parts(tasks);
  parallel_for({tasks, "spectral sum", term.seconds}, execution,
               [&](Index task, const Execution& inner) {
                 parts[task] = Walk(term, tables, sizes, inner).run(task, tasks);
               });
  SubsetMoments& total = parts[0];
  for (Index task = 1; task < tasks; ++task) {
    total.error += parts[task].error;
    for (Index pair = 0; pair < std::ssize(total.pairs); ++pair) {
      total.pairs[pair].sizes += parts[task].pairs[pair].sizes;
      total.pairs[pair].counts += parts[task].pairs[pair].counts;
    }
  }
  return std::move(total);
}

}  // namespace mixinfer
