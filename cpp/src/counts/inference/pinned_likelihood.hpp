#pragma once

#include "counts/model_kind.hpp"

namespace mixinfer {

/// A likelihood with one parameter held at sin^2(angle), so that an ordinary climb profiles it.
///
/// Here that parameter is 0 and stays so, and the rest of its block divide what it leaves. Unlike
/// other likelihoods, it serves one thread and one layout.
class PinnedLikelihood final : public Likelihood {
 public:
  /// `entry` is a place in the whole vector of parameters, within `block`.
  PinnedLikelihood(const Likelihood& whole, const Block& block, Index entry)
      : Likelihood(whole.table()), whole_(whole), block_(block), entry_(entry) {}

  void pin(double angle);

  /// From the parameters of the whole likelihood to those of this one, and back.
  Vector narrow(Vector parameters) const;
  const Vector& widen(const Vector& parameters) const;

  /// The derivative of the log-likelihood in the angle. At a maximum it is that of the profile.
  double slope(const Layout& layout, const Vector& parameters, const Execution& execution) const;

  Matrix log_joint(const Layout& layout, const Vector& parameters,
                   const Execution& execution) const override;
  void evaluate(const Layout& layout, const Vector& parameters, Evaluation& out,
                const Execution& execution) const override;
  ComponentScore component_score(const Layout& layout, const Vector& parameters) const override;

  /// Sets the whole observed information, which leaves nothing to subtract.
  void add_complete_information(const Layout& layout, const Vector& parameters,
                                const Evaluation& at, Curvature& out,
                                const Execution& execution) const override;
  void subtract_missing_information(const Layout& /*layout*/, const Vector& /*parameters*/,
                                    Curvature& /*out*/,
                                    const Execution& /*execution*/) const override {}

  double evaluation_seconds(const Layout& layout) const override {
    return whole_.evaluation_seconds(layout);
  }
  double information_seconds(const Layout& layout) const override {
    return whole_.evaluation_seconds(layout) + whole_.information_seconds(layout);
  }

 private:
  /// The mean of `gradient` over the free entries of the block.
  double mean_of_rest(const Vector& parameters, const Vector& gradient) const;

  const Likelihood& whole_;
  Block block_;
  Index entry_;
  double value_ = 0;
  /// 1 - value_, to full relative accuracy.
  double rest_ = 1;
  mutable Vector widened_;
  mutable Evaluation whole_evaluation_;
};

}  // namespace mixinfer
