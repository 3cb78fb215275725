#include <cmath>

#include "means/family_model.hpp"
#include "numeric/require.hpp"

namespace mixinfer {

void FamilyModel::require_mean(double mean, const char* argument) const {
  require(has_mean(mean), argument, " must be a mean of the ", name, " family, between ", range.low,
          " and ", range.high, "; got ", mean);
}

const std::string& Family::name() const { return model_->name; }
const VarianceFunction& Family::variance() const { return model_->variance; }
Interval Family::range() const { return model_->range; }
bool Family::discrete() const { return model_->discrete; }

Vector Family::log_density(const VectorView& x, double mean) const {
  model_->require_mean(mean, "the mean");
  const Vector exposure = Vector::Ones(x.size());
  const RowSpan rows{x.data(), exposure.data(), nullptr, x.size()};
  Vector result(x.size());
  Vector constants(x.size());
  model_->kernels(rows, mean, result.data());
  model_->constants(rows, constants.data());
  const Interval values = range();
  const bool whole = discrete();
  for (Index i = 0; i < x.size(); ++i) {
    require(!std::isnan(x[i]), "x is missing in row ", i + 1);
    const bool possible = std::isfinite(x[i]) && x[i] >= values.low && x[i] <= values.high &&
                          (!whole || x[i] == std::floor(x[i]));
    result[i] = possible ? result[i] + constants[i] : -kInfinity;
  }
  return result;
}

double Family::draw(double mean, double exposure, Rng& rng) const {
  model_->require_mean(mean, "the mean");
  require(exposure > 0 && exposure < kInfinity, "exposure must be positive; got ", exposure);
  return model_->draw(mean, exposure, rng);
}

}  // namespace mixinfer
