#include "means/polish.hpp"

namespace mixinfer {
namespace {

MixingDistribution merged(MixingDistribution mixing, const RowLikelihood& likelihood) {
  constexpr double kNear = 0.08;
  auto& [means, weights] = mixing;
  const double exposure =
      Vector::Map(likelihood.rows().span().exposure, likelihood.rows().size()).maxCoeff();
  const auto place = [&](double mean) { return likelihood.family().to_scale(mean, exposure); };
  Index last = 0;
  for (Index k = 1; k < means.size(); ++k) {
    if (place(means[k]) - place(means[last]) < kNear) {
      weights[last] += weights[k];
      means[last] += (means[k] - means[last]) * weights[k] / weights[last];
    } else {
      means[++last] = means[k];
      weights[last] = weights[k];
    }
  }
  return {means.head(last + 1), weights.head(last + 1)};
}

/// Calls `use(k, band, values)` with each atom's weighted likelihood, where that varies.
template <class Use>
void for_each_atom(const MixingDistribution& mixing, const RowLikelihood& likelihood, Use use) {
  Vector values(likelihood.rows().padded_size());
  for (Index k = 0; k < mixing.means.size(); ++k) {
    const Band band = likelihood.varying_band(mixing.means[k]);
    likelihood.evaluate(mixing.means[k], band, values.data());
    use(k, band, values.head(band.size()) *= mixing.weights[k]);
  }
}

Vector density_of(const MixingDistribution& mixing, const RowLikelihood& likelihood) {
  Vector density = Vector::Zero(likelihood.rows().padded_size());
  for_each_atom(mixing, likelihood, [&](Index k, Band band, const auto& values) {
    density.segment(band.first, band.size()) += values;
    if (likelihood.plateau().size() == 0) return;
    density.head(band.first) += mixing.weights[k] * likelihood.plateau().head(band.first);
  });
  return density;
}

MixingDistribution after_em(const MixingDistribution& mixing, const RowLikelihood& likelihood) {
  const Rows& rows = likelihood.rows();
  const Vector residuals = rows.counts().cwiseQuotient(density_of(mixing, likelihood));
  const auto x = Eigen::ArrayXd::Map(rows.span().x, rows.padded_size());
  MixingDistribution next = mixing;
  for_each_atom(mixing, likelihood, [&](Index k, Band band, const auto& values) {
    const auto members = values.array() * residuals.segment(band.first, band.size()).array();
    const auto offsets = x.segment(band.first, band.size()) / rows[0].exposure - mixing.means[k];
    next.weights[k] = members.sum();
    if (!(next.weights[k] > 0)) return;
    next.means[k] = std::clamp(mixing.means[k] + (members * offsets).sum() / next.weights[k],
                               likelihood.support().low, likelihood.support().high);
  });
  next.weights /= next.weights.sum();
  return next;
}

}  // namespace

ProfilePoint polished(const ProfilePoint& maximum, const RowLikelihood& likelihood) {
  const auto [low, high] = likelihood.support();
  for (const bool merging : {true, false}) {
    MixingDistribution mixing = merging ? merged(maximum.mixing, likelihood) : maximum.mixing;
    if (likelihood.rows().plain()) mixing = after_em(mixing, likelihood);
    const Vector logs = density_of(mixing, likelihood).array().log();
    const double loglik = likelihood.loglik_offset() + likelihood.rows().counts().dot(logs);
    const double rounding = 1e-9 + 1e-14 * std::abs(loglik);
    if (loglik >= maximum.loglik - rounding && (mixing.weights.array() > 0).all()) {
      return {std::clamp(mixing.mean(), low, high), loglik, 0, mixing};
    }
  }
  return maximum;
}

}  // namespace mixinfer
