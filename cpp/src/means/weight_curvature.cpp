#include "means/weight_curvature.hpp"

#include <cmath>

#include "means/plateau_sum.hpp"
#include "numeric/padded_dot.hpp"

namespace mixinfer {
namespace {

/// A column hardly serves a row if its likelihood is below this share of the row's density.
constexpr double kFaintRatio = 1e-3;
constexpr Index kLeastAtomsToTrim = 100;

}  // namespace

WeightCurvature::WeightCurvature(const LikelihoodMatrix& matrix)
    : matrix_(matrix), tiers_(matrix.tiers().size()), scratch_(matrix.counts().size()) {}

void WeightCurvature::reset(const std::vector<Atom>& atoms, const Vector& density,
                            const Vector& residual) {
  weights_ = residual.cwiseQuotient(density);
  if (has_plateau()) plateau_weights_ = matrix_.plateau().cwiseProduct(weights_);
  for (std::size_t t = 0; t < tiers_.size(); ++t) {
    const Tier& tier = matrix_.tiers()[t];
    std::vector<Piece>& pieces = tiers_[t];
    pieces.clear();
    for (const Atom& atom : atoms) pieces.push_back({tier.columns[atom.column]});
    if (std::ssize(pieces) >= kLeastAtomsToTrim) trim(pieces, density);
    PlateauSum before(matrix_.plateau(), weights_, tier.rows.first);
    for (Index k = 0, first = 0; k < std::ssize(pieces); ++k) {
      Piece& piece = pieces[k];
      const Band band = piece.band;
      while (first < k && pieces[first].band.last <= band.first) ++first;
      piece.first = first;
      if (!has_plateau()) continue;
      piece.shared = before(band.first);
      piece.distant = piece.shared + Vector::Map(piece.values, band.size())
                                         .dot(plateau_weights_.segment(band.first, band.size()));
    }
  }
}

// Both ends of the bands must still rise from each piece to the next.
void WeightCurvature::trim(std::vector<Piece>& pieces, const Vector& density) const {
  Index last = 0;
  for (Piece& piece : pieces) {
    Index end = piece.band.last;
    const Index least = std::max(last, piece.band.first);
    while (end > least && *piece.from(end - 1) < kFaintRatio * density[end - 1]) --end;
    piece.band.last = last = padded(end);
  }
  Index first = last;
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    const auto is_faint = [&](Index row) {
      const double plateau = has_plateau() ? matrix_.plateau()[row] : 0;
      return std::abs(*piece->from(row) - plateau) < kFaintRatio * density[row];
    };
    Index start = piece->band.first;
    while (start < std::min(first, piece->band.last) && is_faint(start)) ++start;
    first = start / kMaxLanes * kMaxLanes;
    piece->values = piece->from(first);
    piece->band.first = first;
  }
}

std::pair<Index, double> WeightCurvature::outline(Index k) const {
  Index first = k;
  double distant = 0;
  for (const std::vector<Piece>& pieces : tiers_) {
    first = std::min(first, pieces[k].first);
    distant += pieces[k].distant;
  }
  return {first, distant};
}

void WeightCurvature::add_row(Index k, Index first, double* row) {
  vectorized([&](auto lanes) {
    for (const std::vector<Piece>& pieces : tiers_) {
      const Piece& piece = pieces[k];
      const Band band = piece.band;
      const double* values = piece.values;
      const double* weights = weights_.data() + band.first;
      double* scaled = scratch_.data();
      MIXINFER_SIMD
      for (Index i = 0; i < band.size(); ++i) scaled[i] = values[i] * weights[i];
      for (Index other = piece.first; other <= k; ++other) {
        const Piece& earlier = pieces[other];
        row[other - first] +=
            padded_dot<lanes>(scaled, earlier.from(band.first), earlier.band.last - band.first);
      }
      for (Index other = first; has_plateau() && other <= k; ++other) {
        const Piece& earlier = pieces[other];
        const Index start = earlier.band.first;
        row[other - first] +=
            other < piece.first
                ? earlier.distant
                : earlier.shared + padded_dot<lanes>(earlier.values,
                                                     plateau_weights_.data() + start,
                                                     band.first - start);
      }
    }
  });
}

}  // namespace mixinfer
