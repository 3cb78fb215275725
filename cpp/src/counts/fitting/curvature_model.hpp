#pragma once

#include <array>

#include "counts/fitting/point.hpp"
#include "numeric/cholesky.hpp"

namespace mixinfer {

/// What a climb believes about the curvature: limited-memory BFGS updates on top of the observed
/// information, or of the diagonal metric until that is worth computing. With a fresh observed
/// information at each step this is Newton's method.
class CurvatureModel {
 public:
  /// Forgets everything.
  void reset() {
    pairs_ = 0;
    factored_ = false;
  }

  /// Starts again from the observed information at `point`, damped until it is positive definite.
  void refresh(const Surface& surface, const Point& point);
  /// The time that `refresh` takes; infinite where the matrix is too large.
  static double refresh_seconds(const Surface& surface);

  void learn(const Point& from, const Point& to);

  /// The step to the top of the quadratic model, along the spheres.
  void find_step(const Layout& layout, const Point& point, Vector& step) const;

 private:
  static constexpr int kMemory = 12;

  struct Pair {
    Vector step;
    Vector change;
    double product = 0;
  };

  const Pair& pair(int age) const { return history_[(pairs_ - 1 - age) % kMemory]; }
  void apply_base(const Layout& layout, const Point& point, Vector& vector) const;

  std::array<Pair, kMemory> history_;
  int pairs_ = 0;

  bool factored_ = false;
  double damping_ = 0;
  Curvature observed_;
  Cholesky factor_;
  Vector signs_;
  Vector work_;
};

}  // namespace mixinfer
