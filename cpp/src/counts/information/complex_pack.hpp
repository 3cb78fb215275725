#pragma once

#include "numeric/platform.hpp"

namespace mixinfer {

/// A vector register of complex numbers, read from and written to separate real and imaginary rows.
template <int Lanes>
struct ComplexPack {
  ComplexPack() = default;
  MIXINFER_INLINE ComplexPack(const double* real, const double* imaginary) {
    re.load(real);
    im.load(imaginary);
  }
  /// The same number in each lane.
  MIXINFER_INLINE ComplexPack(double real, double imaginary) {
    re.lanes = real - re.lanes;
    im.lanes = imaginary - im.lanes;
  }

  MIXINFER_INLINE void store(double* real, double* imaginary) const {
    re.store(real);
    im.store(imaginary);
  }

  MIXINFER_INLINE ComplexPack operator+(const ComplexPack& other) const {
    ComplexPack sum;
    sum.re.lanes = re.lanes + other.re.lanes;
    sum.im.lanes = im.lanes + other.im.lanes;
    return sum;
  }
  MIXINFER_INLINE ComplexPack operator*(const ComplexPack& other) const {
    ComplexPack product;
    product.re.lanes = re.lanes * other.re.lanes - im.lanes * other.im.lanes;
    product.im.lanes = re.lanes * other.im.lanes + im.lanes * other.re.lanes;
    return product;
  }
  MIXINFER_INLINE ComplexPack operator*(double scale) const {
    ComplexPack product;
    product.re.lanes = re.lanes * scale;
    product.im.lanes = im.lanes * scale;
    return product;
  }

  /// (1 + this)(1 + other) - 1, which stays accurate for products near 1.
  MIXINFER_INLINE ComplexPack compounded(const ComplexPack& other) const {
    return *this + other + *this * other;
  }

  Pack<Lanes> re;
  Pack<Lanes> im;
};

}  // namespace mixinfer
