// What the algorithms need of a family. To add one, write a struct like those in
// count_families.cpp and hand it to `make_family`.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>

#include "mixinfer/means/family.hpp"
#include "numeric/platform.hpp"

namespace mixinfer {

struct FamilyTraits {
  std::string name;
  VarianceFunction variance;
  Interval range;
  bool discrete = false;
};

/// Consecutive observations. `censored` is null where none is.
struct RowSpan {
  const double* x = nullptr;
  const double* exposure = nullptr;
  const double* censored = nullptr;
  Index size = 0;
};

/// The log-likelihood of a row is its `kernel`, which depends on the mean, plus its `constant`.
class FamilyModel : public FamilyTraits {
 public:
  explicit FamilyModel(FamilyTraits traits) : FamilyTraits(std::move(traits)) {}
  FamilyModel(const FamilyModel&) = delete;
  FamilyModel& operator=(const FamilyModel&) = delete;
  virtual ~FamilyModel() = default;

  virtual void kernels(const RowSpan& rows, double mean, double* out) const = 0;
  /// With a mean for each row.
  virtual void kernels(const RowSpan& rows, const double* means, double* out) const = 0;
  virtual void constants(const RowSpan& rows, double* out) const = 0;

  /// The variance-stabilising scale, on which one row's likelihood is about 1 wide.
  virtual double to_scale(double mean, double exposure) const = 0;
  virtual void to_scale(const double* means, const double* exposure, Index size,
                        double* out) const = 0;
  virtual double from_scale(double z, double exposure) const = 0;

  virtual double draw(double mean, double exposure, Rng& rng) const = 0;

  double kernel(double x, double exposure, double mean) const {
    double result = 0;
    kernels({&x, &exposure, nullptr, 1}, mean, &result);
    return result;
  }
  /// The standard deviation of a value over its exposure.
  double sd(double mean, double exposure) const {
    // Where exposure multiplies the trials, it adds independent copies.
    if (range.high < kInfinity) return std::sqrt(std::max(0.0, variance(mean)) / exposure);
    return std::sqrt(variance(exposure * mean)) / exposure;
  }
  /// Whether a distribution has this mean; the exponential, for one, has none at 0.
  bool has_mean(double mean) const {
    return std::isfinite(mean) && (discrete ? mean >= range.low : mean > range.low) &&
           mean <= range.high;
  }
  void require_mean(double mean, const char* argument) const;
  /// The centre of a series must have a positive variance too.
  void require_inner_mean(double mean) const;

  Vector log_density(const VectorView& x, double mean) const;
  Vector density(const VectorView& x, double mean) const;
  /// With a row for each x and a column for each mean.
  Matrix densities(const VectorView& x, const VectorView& means) const;
};

/// Turns a definition's scalar formulas into vector loops.
template <class Definition>
class DefinedFamily final : public FamilyModel {
 public:
  explicit DefinedFamily(const Definition& definition)
      : FamilyModel(definition.traits()), definition_(definition) {}

  void kernels(const RowSpan& rows, double mean, double* out) const override {
    evaluate(rows, [mean](Index) { return mean; }, out);
  }
  void kernels(const RowSpan& rows, const double* means, double* out) const override {
    evaluate(rows, [means](Index i) { return means[i]; }, out);
  }
  void constants(const RowSpan& rows, double* out) const override {
    tabulate(rows.size, out, [rows](const Definition& family, Index i) {
      return family.constant(rows.x[i], rows.exposure[i]);
    });
    for (Index i = 0; rows.censored != nullptr && i < rows.size; ++i) {
      if (rows.censored[i] != 0) out[i] = 0;
    }
  }
  double to_scale(double mean, double exposure) const override {
    return definition_.to_scale(mean, exposure);
  }
  void to_scale(const double* means, const double* exposure, Index size,
                double* out) const override {
    tabulate(size, out, [means, exposure](const Definition& family, Index i) {
      return family.to_scale(means[i], exposure[i]);
    });
  }
  double from_scale(double z, double exposure) const override {
    return definition_.from_scale(z, exposure);
  }
  double draw(double mean, double exposure, Rng& rng) const override {
    return definition_.draw(mean, exposure, rng);
  }

 private:
  template <class Formula>
  void tabulate(Index size, double* out, const Formula& formula) const {
    vectorized([&] {
      // Local copies, which the compiler knows that `out` cannot overwrite.
      const Definition family = definition_;
      const Formula entry = formula;
      double* const target = out;
      MIXINFER_SIMD
      for (Index i = 0; i < size; ++i) target[i] = entry(family, i);
    });
  }

  template <class MeanOfRow>
  void evaluate(const RowSpan& rows, MeanOfRow mean, double* out) const {
    tabulate(rows.size, out, [rows, mean](const Definition& family, Index i) {
      return family.kernel(rows.x[i], rows.exposure[i], mean(i));
    });
    for (Index i = 0; rows.censored != nullptr && i < rows.size; ++i) {
      if (rows.censored[i] != 0) {
        out[i] = definition_.log_survival(rows.x[i], rows.exposure[i], mean(i));
      }
    }
  }

  Definition definition_;
};

template <class Definition>
Family make_family(const Definition& definition) {
  return Family(std::make_shared<const DefinedFamily<Definition>>(definition));
}

}  // namespace mixinfer
