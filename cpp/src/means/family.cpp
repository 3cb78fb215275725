#include <cmath>

#include "means/family_model.hpp"
#include "numeric/exponentiate.hpp"
#include "numeric/require.hpp"

namespace mixinfer {

void FamilyModel::require_mean(double mean, const char* argument) const {
  require(has_mean(mean), argument, " must be a mean of the ", name, " family, between ", range.low,
          " and ", range.high, "; got ", mean);
}

void FamilyModel::require_inner_mean(double mean) const {
  require(mean > range.low && mean < range.high, "the mean must lie strictly between ", range.low,
          " and ", range.high, " for the ", name, " family; got ", mean);
}

Vector FamilyModel::density(const VectorView& x, double mean) const {
  Vector result = log_density(x, mean);
  exponentiate(result);
  return result;
}

Matrix FamilyModel::densities(const VectorView& x, const VectorView& means) const {
  Matrix result(x.size(), means.size());
  for (Index g = 0; g < means.size(); ++g) result.col(g) = density(x, means[g]);
  return result;
}

Vector FamilyModel::log_density(const VectorView& x, double mean) const {
  require_mean(mean, "the mean");
  constexpr Index kRowsAtOnce = 512;
  const Vector exposure = Vector::Ones(std::min(kRowsAtOnce, x.size()));
  Vector result(x.size());
  Vector free_of_mean(exposure.size());
  for (Index first = 0; first < x.size(); first += kRowsAtOnce) {
    const Index size = std::min(kRowsAtOnce, x.size() - first);
    const RowSpan rows{x.data() + first, exposure.data(), nullptr, size};
    kernels(rows, mean, &result[first]);
    constants(rows, free_of_mean.data());
    for (Index i = first; i < first + size; ++i) {
      require(!std::isnan(x[i]), "x is missing in row ", i + 1);
      const bool possible = std::isfinite(x[i]) && x[i] >= range.low && x[i] <= range.high &&
                            (!discrete || x[i] == std::floor(x[i]));
      result[i] = possible ? result[i] + free_of_mean[i - first] : -kInfinity;
    }
  }
  return result;
}

const std::string& Family::name() const { return model_->name; }
const VarianceFunction& Family::variance() const { return model_->variance; }
Interval Family::range() const { return model_->range; }
bool Family::discrete() const { return model_->discrete; }

Vector Family::log_density(const VectorView& x, double mean) const {
  return model_->log_density(x, mean);
}

double Family::draw(double mean, double exposure, Rng& rng) const {
  model_->require_mean(mean, "the mean");
  require(exposure > 0 && exposure < kInfinity, "exposure must be positive; got ", exposure);
  return model_->draw(mean, exposure, rng);
}

}  // namespace mixinfer
