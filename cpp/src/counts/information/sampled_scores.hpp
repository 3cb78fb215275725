// The sums that Monte Carlo keeps of its draws.
//
// Under component l, v_l = (x - m p_l) / sqrt(mean size * p_l) + sqrt(p_l) holds the scores of both
// p_l and w_l, and its second moment is the identity. The information of the draws is found on that
// scale, with their labels and without.
#pragma once

#include <span>
#include <vector>

#include "counts/information/proposal.hpp"

namespace mixinfer {

/// For each pair of components, the second moments of the draws that both could have made. Every
/// v_l is affine in x, so these hold all the products of the scores, in half as many numbers.
class SampledScores {
 public:
  explicit SampledScores(const Model& model);

  /// A rough time for a draw that so many components could have made.
  static double seconds_per_draw(Index components, Index categories);

  void add(const Proposal::Draws& draws, const Execution& execution);

  struct Means {
    /// The information without the labels.
    Matrix observed;
    /// Each component's block of the information with them.
    std::vector<Matrix> complete;
  };
  /// Over the draws of all the parts. The rows of a parameter that is held fixed are 0.
  static Means means(std::span<const SampledScores* const> parts, double mean_size,
                     const Execution& execution);

 private:
  const Model& model_;
  /// The lower triangles for z = (x - m centre, m, 1), in the order (0, 0), (1, 0), (1, 1), ... A
  /// pair that shares no draw has none.
  std::vector<Matrix> pairs_;
  double draws_ = 0;
};

/// Sets most of the ratios that are below `faint` to 0, and raises the others so that each keeps
/// its mean. Few pairs then share any draw.
void thin_faint_ratios(Proposal::Draws& draws, double faint, Rng& rng);

}  // namespace mixinfer
