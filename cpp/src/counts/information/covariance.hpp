// The inverse of a `Curvature`, in root coordinates, on the directions that keep each block's sum.
#pragma once

#include <memory>
#include <vector>

#include "counts/curvature.hpp"
#include "mixinfer/counts/model.hpp"

namespace mixinfer {

/// An eigenvalue below this, beside a unit diagonal, cannot be told from rounding.
inline constexpr double kRoundingLevel = 1e-13;

/// A basis of the directions in which the parameters may move. Each has a free parameter of its
/// own, along which `Curvature::diagonal` is 1, and is balanced by its block's pivot. The pivot is
/// the parameter that this moves least, which keeps the basis well conditioned.
struct Tangent {
  struct Direction {
    Index index;
    Index pivot;
    double step;
    double pivot_step;
  };
  /// The directions [first, last) share a pivot.
  struct Group {
    Index first;
    Index last;
    Index pivot;
  };

  Tangent(const Model& model, const Vector& diagonal);

  Index size() const { return static_cast<Index>(directions.size()); }
  /// The derivative along each direction of a function with this gradient.
  Vector slopes(const VectorView& gradient) const;
  /// The sum of the directions, each times its amount.
  Vector move(const VectorView& amounts) const;

  Index parameters = 0;
  std::vector<Direction> directions;
  std::vector<Group> groups;
  /// False if some direction has no information even in the complete data.
  bool informed = true;
};

/// The curvature's form between each two of the directions.
Matrix along_directions(const Curvature& curvature, std::span<const Tangent::Direction> directions,
                        const Execution& execution);

/// The curvature in theta, which is infinite wherever a move meets infinite information.
Matrix theta_matrix(const Model& model, const Curvature& curvature, const Execution& execution);

/// A factored curvature. Nothing else may be asked of it unless it is positive definite.
class Covariance {
 public:
  explicit Covariance(Tangent tangent) : tangent_(std::move(tangent)) {}
  virtual ~Covariance() = default;

  const Tangent& tangent() const { return tangent_; }

  // These three are in the tangent basis.
  virtual bool positive_definite() const = 0;
  virtual Vector solve(Vector slopes) const = 0;
  virtual double log_determinant() const = 0;

  /// By default, from one `solve` for each direction.
  virtual Matrix inverse(const Execution& execution) const;
  /// b' inverse b for each column b; by default, from one `solve` each.
  virtual Vector forms(Matrix slopes, const Execution& execution) const;
  /// Of the root coordinates; by default, from `inverse`.
  virtual Matrix in_roots(const Execution& execution) const;
  /// Of each root coordinate.
  virtual Vector variances(const Execution& execution) const = 0;

  /// From above, by inverse iteration. It is quick, and close where it matters: when that
  /// eigenvalue stands far below the rest. It is 0 unless the matrix is positive definite.
  double least_eigenvalue() const;

 private:
  Tangent tangent_;
};

std::unique_ptr<Covariance> dense_covariance(Tangent tangent, const Curvature& curvature,
                                             const Execution& execution);
/// For a curvature with `along`: slower, but right in eigenvalues far below the rounding of 1.
std::unique_ptr<Covariance> refined_covariance(Tangent tangent, const Model& model,
                                               const Curvature& curvature,
                                               const Execution& execution);
/// For a curvature with no dense part, by the Woodbury identity.
std::unique_ptr<Covariance> structured_covariance(Tangent tangent, const Curvature& curvature,
                                                  const Execution& execution);

}  // namespace mixinfer
