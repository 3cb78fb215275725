#include "counts/information/proposal.hpp"

#include <algorithm>

#include "counts/information/blend.hpp"
#include "counts/model_kind.hpp"
#include "numeric/exponentiate.hpp"
#include "numeric/product.hpp"

namespace mixinfer {
namespace {

/// Stands for log 0, and gives no NaN when it is multiplied by a count of 0.
constexpr double kLogZero = -1e100;
constexpr double kLeastOverlap = 1e-18;
constexpr Index kMidpointsPerComponent = 6;
constexpr Index kFlanksPerComponent = 4;
constexpr Index kTailsPerComponent = 2;

/// Of the draws, beside those from the components themselves.
constexpr double kMidpointShare = 0.5;
constexpr double kTailShare = 0.25;
constexpr double kFlankShare = 0.5;
constexpr double kSwollenShare = 0.25;
/// The trials that a swollen component moves into its rare categories.
constexpr double kMovedTrials = 2;

/// About the chance that a cluster has no trial in each category, or 0 if it never has one.
Vector rarities(const VectorView& probs, double trials) {
  return (probs.array() > 0).select((1 + trials * probs.array()).square().inverse(), 0);
}

}  // namespace

Proposal::Proposal(const Model& model, const ClusterSizes& sizes)
    : sizes_(sizes), weights_(model.weights()), draw_size_(Vector::Ones(1)) {
  const SampleSize sample(sizes);
  mean_size_ = sample.trials / sample.clusters;
  for (Index l = 0; l < model.components(); ++l) {
    const Vector probs = model.probs().row(l);
    const Vector occurs = (probs.array() > 0).cast<double>();
    centres_.push_back({probs, 1, occurs / occurs.sum()});
  }
  share_out(0, 1);
  Vector size_shares = find_overlaps(model);
  add_midpoints(model);
  add_tails(model);
  add_flanks(model);
  add_swollen_components(model);
  share_out(0, 1);
  tabulate(model);

  // Some directions are informed by the largest clusters alone, however few those are.
  double squares = 0;
  for (const SizeClass& size : sizes) squares += std::pow(static_cast<double>(size.trials), 2);
  size_importance_.resize(size_shares.size());
  for (Index i = 0; i < size_shares.size(); ++i) {
    const auto trials = static_cast<double>(sizes[i].trials);
    size_importance_[i] = sizes[i].clusters / sample.clusters;
    size_shares[i] +=
        size_importance_[i] * (1 + trials / mean_size_) + trials * trials / squares / 2;
  }
  draw_size_ = AliasTable(size_shares);
  size_importance_.array() *= size_shares.sum() / size_shares.array();
}

// What goes missing is at most the geometric mean of the two, times the squared score.
Vector Proposal::find_overlaps(const Model& model) {
  const Index k = model.categories();
  const double clusters = SampleSize(sizes_).clusters;
  Vector by_size = Vector::Zero(std::ssize(sizes_));
  Vector masses(by_size.size());
  for (Index b = 0; b < model.components(); ++b) {
    for (Index a = 0; a < b; ++a) {
      if (weights_[a] == 0 || weights_[b] == 0) continue;
      const Blend blend(model, {a, b});
      for (Index i = 0; i < masses.size(); ++i) masses[i] = blend.mass(sizes_[i]) / clusters;
      Overlap overlap{{a, b}, Matrix::Ones(2, k + 1)};
      for (Index side = 0; side < 2; ++side) {
        const Index member = overlap.members[side];
        overlap.shares.row(side).head(k) =
            blend.centre.cwiseQuotient(floored(centres_[member].probs));
        overlap.shares.row(side) *= masses.sum() / weights_[member];
      }
      const double largest = std::min(1.0, overlap.shares.maxCoeff());
      if (!(largest > kLeastOverlap)) continue;
      by_size += masses / masses.sum() * largest;
      overlaps_.push_back(std::move(overlap));
    }
  }
  return overlaps_.empty() ? by_size : by_size / by_size.sum();
}

void Proposal::add_midpoints(const Model& model) {
  const Index k = model.categories();
  const Index first = std::ssize(centres_);
  std::ranges::stable_sort(overlaps_, std::greater{},
                           [](const Overlap& overlap) { return overlap.shares.maxCoeff(); });
  for (Overlap& overlap : overlaps_) {
    if (std::ssize(centres_) == first + kMidpointsPerComponent * model.components()) break;
    overlap.centre = std::ssize(centres_);
    const Blend blend(model, {overlap.members[0], overlap.members[1]});
    const Vector needs = overlap.shares.colwise().maxCoeff().cwiseMin(1.0).cwiseSqrt();
    add_centre(blend.centre, needs.maxCoeff(), needs.head(k));
  }
  share_out(first, kMidpointShare);
}

// A component a that a heavier b hides has its information where y_a min(1, y_a / y_b) lies. The
// bound y_a (y_a / y_b)^tilt with the least sum is centred there.
void Proposal::add_tails(const Model& model) {
  constexpr int kSteps = 16;
  const Index k = model.categories();
  const Index first = std::ssize(centres_);
  std::vector<Index> taken(model.components());
  for (const Overlap& overlap : overlaps_) {
    auto [a, b] = overlap.members;
    if (weights_[a] > weights_[b]) std::swap(a, b);
    if (taken[a] == kTailsPerComponent) continue;
    double least = kInfinity;
    Vector centre;
    int step = 0;
    for (; step <= kSteps; ++step) {
      const double tilt = static_cast<double>(step) / kSteps;
      Blend blend(model, {a, b}, {1 + tilt, -tilt});
      double mass = 0;
      for (const SizeClass& size : sizes_) mass += blend.mass(size);
      if (!(mass < least)) break;
      least = mass;
      centre = std::move(blend.centre);
    }
    if (step <= 1) continue;
    ++taken[a];
    add_centre(std::move(centre), 1, Vector::Ones(k));
  }
  share_out(first, kTailShare);
}

// Components that nearly coincide are told apart by high powers of the count along their line. So
// that line is followed both ways, to a few standard deviations of the largest cluster.
void Proposal::add_flanks(const Model& model) {
  constexpr double kWidestGap = 3;
  constexpr double kFlank = 3;
  constexpr int kSteps = 120;
  const auto trials = static_cast<double>(sizes_.back().trials);
  const Index first = std::ssize(centres_);
  for (const Overlap& overlap : overlaps_) {
    if (std::ssize(centres_) >= first + kFlanksPerComponent * model.components()) break;
    const auto [a, b] = overlap.members;
    if (-8 * mean_size_ * Blend(model, {a, b}).log_overlap > kWidestGap * kWidestGap) continue;
    for (const double side : {-1, 1}) {
      Vector centre;
      for (int step = 0; step < kSteps; ++step) {
        const double tilt = std::pow(1.2, step) / 2;
        Blend blend(model, {a, b}, {0.5 + side * tilt, 0.5 - side * tilt});
        // Where one of the two lacks a category, the blend may dwindle away instead.
        if (!(2 * trials * std::abs(blend.log_overlap) < kFlank * kFlank)) break;
        centre = std::move(blend.centre);
      }
      if (centre.size() > 0) add_centre(std::move(centre), 1, Vector::Ones(model.categories()));
    }
  }
  share_out(first, kFlankShare);
}

// Where components differ mostly in a rare category, or one is rare itself, what tells them apart
// is a cluster with several trials there.
void Proposal::add_swollen_components(const Model& model) {
  const auto trials = static_cast<double>(sizes_.back().trials);
  const Index first = std::ssize(centres_);
  double need = 0;
  for (Index l = 0; l < model.components(); ++l) {
    const Vector rare = rarities(centres_[l].probs, trials);
    const double own_need = rare.maxCoeff();
    if (own_need < 0.1) continue;
    need = std::max(need, own_need);
    const Vector targets = rare / rare.sum();
    const double moved = std::min(0.5, kMovedTrials / trials);
    centres_.push_back(
        {(1 - moved) * centres_[l].probs + moved * targets, own_need, own_need * targets});
  }
  share_out(first, kSwollenShare * need);
}

void Proposal::add_centre(Vector probs, double plain, const VectorView& forced) {
  const Vector rare = rarities(probs, mean_size_);
  centres_.push_back(
      {std::move(probs), plain, forced.cwiseProduct(rare) / std::max(1.0, rare.sum())});
}

void Proposal::share_out(Index first, double total) {
  const auto centres = std::span(centres_).subspan(first);
  // One odd pair among many components must not take the draws of the rest.
  total *=
      std::min(1.0, 2 * static_cast<double>(centres.size()) / static_cast<double>(weights_.size()));
  double sum = 0;
  for (const Centre& centre : centres) sum += centre.plain + centre.forced.sum();
  for (Centre& centre : centres) {
    centre.plain *= total / sum;
    centre.forced *= total / sum;
  }
}

void Proposal::tabulate(const Model& model) {
  const Index count = std::ssize(centres_);
  const Vector tops = floored(model.probs().colwise().maxCoeff().transpose());
  coefficients_.resize(model.categories(), 2 * count);
  plain_shares_.resize(count);
  double end = 0;
  for (Index c = 0; c < count; ++c) {
    const Centre& centre = centres_[c];
    samplers_.emplace_back(centre.probs);
    plain_shares_[c] = centre.plain;
    sources_.push_back({end += centre.plain, c, -1});
    for (Index j = 0; j < model.categories(); ++j) {
      const double probability = std::max(centre.probs[j], kFloor);
      if (centre.forced[j] > 0) sources_.push_back({end += centre.forced[j], c, j});
      coefficients_(j, c) = centre.probs[j] > 0 ? log_ratio(probability, tops[j]) : kLogZero;
      coefficients_(j, count + c) = centre.forced[j] / probability;
    }
  }
  sources_.back().end = kInfinity;
}

Vector Proposal::coverage(const Centre& centre) const {
  Vector result(centre.probs.size() + 1);
  result << centre.forced + centre.plain * (mean_size_ * centre.probs).cwiseMin(1.0), centre.plain;
  return result;
}

// Both a component's own draws and those from halfway bound what one draw can hold.
double Proposal::resolution(double draws) const {
  const auto one_draw = [&](Index centre) -> Vector {
    return (draws * coverage(centres_[centre])).cwiseMax(1.0).cwiseInverse();
  };
  Matrix between = Matrix::Zero(weights_.size(), coefficients_.rows() + 1);
  for (const Overlap& overlap : overlaps_) {
    Matrix shares = overlap.shares;
    if (overlap.centre >= 0)
      shares.array().rowwise() *= one_draw(overlap.centre).array().transpose();
    for (Index side = 0; side < 2; ++side) between.row(overlap.members[side]) += shares.row(side);
  }
  double largest = 0;
  for (Index l = 0; l < between.rows(); ++l) {
    largest = std::max(largest, one_draw(l).cwiseMin(between.row(l).transpose()).maxCoeff());
  }
  return largest;
}

Proposal::Draws Proposal::draw(Index rows, double first, double spacing, Rng& rng) const {
  const Index k = coefficients_.rows();
  const Index s = weights_.size();
  Draws draws{Matrix(rows, k), Vector(rows), Matrix(rows, s), Vector(rows), Matrix(rows, s)};
  std::vector<std::int64_t> counts(k);
  auto source = std::ranges::upper_bound(sources_, first, {}, &Source::end);
  for (Index i = 0; i < rows; ++i) {
    while (source->end <= first + spacing * static_cast<double>(i)) ++source;
    const Index size = draw_size_(rng);
    std::int64_t trials = sizes_[size].trials;
    draws.trials[i] = static_cast<double>(trials);
    draws.importance[i] = size_importance_[size];
    std::ranges::fill(counts, 0);
    if (source->category >= 0) {
      counts[source->category] = 1;
      --trials;
    }
    samplers_[source->centre](trials, rng, counts.data());
    std::ranges::copy(counts, &draws.counts(i, 0));
  }
  weigh(draws);
  return draws;
}

// Every probability is taken over that at the likeliest centre.
void Proposal::weigh(Draws& draws) const {
  const Index s = weights_.size();
  const Index count = plain_shares_.size();
  const Matrix sums = product(draws.counts, coefficients_);
  Matrix densities = sums.leftCols(count);
  for (auto row : densities.rowwise()) row.array() -= row.maxCoeff();
  exponentiate(densities);
  for (Index i = 0; i < sums.rows(); ++i) {
    const auto forced = sums.row(i).tail(count) * (1 / draws.trials[i]);
    const double proposed = densities.row(i).dot(plain_shares_.transpose() + forced);
    const double modelled = densities.row(i).head(s).dot(weights_);
    draws.importance[i] *= modelled / proposed;
    draws.ratios.row(i) =
        densities.row(i).head(s) * (modelled > kFloor * kFloor ? 1 / modelled : 0);
    draws.lengths.row(i) = forced.head(s) * (1 / plain_shares_[0]);
  }
}

}  // namespace mixinfer
