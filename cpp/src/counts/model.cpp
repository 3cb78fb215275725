#include "mixinfer/counts/model.hpp"

#include <algorithm>
#include <cmath>

#include "counts/model_kind.hpp"
#include "counts/row_sampler.hpp"
#include "mixinfer/counts/fit.hpp"
#include "numeric/require.hpp"

namespace mixinfer {
namespace {

// Wide enough for probabilities that were printed to six places or held in single precision.
constexpr double kSumTolerance = 1e-5;

std::shared_ptr<const Layout> checked_layout(const ModelKind& kind, Index components,
                                             Index categories) {
  require_components(kind, components);
  require(categories >= 1, "probs must have a column for each category");
  return std::make_shared<Layout>(kind.fields(), components, categories);
}

std::string name_of(const Block& block, const Layout& layout) {
  if (block.component < 0 || layout.components() == 1) return std::string(block.field.name);
  return text(block.field.name, "[", block.component, "]");
}

void check_and_normalize(const Layout& layout, Vector& parameters) {
  require(parameters.size() == layout.size(), "the model has ", layout.size(), " parameters; got ",
          parameters.size());
  for (const Block& block : layout.blocks()) {
    auto values = block.of(parameters);
    for (Index j = 0; j < block.size; ++j) {
      // A last entry that a user found as 1 less the rest may be negative by rounding.
      if (values[j] >= -8 * kEpsilon) continue;
      throw InvalidInput(text(name_of(block, layout), "[", j,
                              "] must be a probability, from 0 to 1; got ", values[j]));
    }
    values = values.cwiseMax(0);
    const double sum = values.sum();
    if (!(std::abs(sum - 1) <= kSumTolerance)) {
      throw InvalidInput(text(name_of(block, layout), " must sum to 1; got ", sum));
    }
    // Leaving a sum that is 1 up to rounding alone lets a model be rebuilt bit for bit.
    if (std::abs(sum - 1) > 4 * kEpsilon * static_cast<double>(block.size)) values /= sum;
  }
}

Vector parameters_of_fields(const ModelKind& kind, std::span<const Matrix> fields,
                            const VectorView& weights) {
  require(fields.size() == kind.fields().size(), "the ", kind.name(), " model has ",
          kind.fields().size(), " fields; got ", fields.size());
  const auto layout = checked_layout(kind, fields[0].rows(), fields[0].cols());
  require(weights.size() == layout->components(), "weights has ", weights.size(), " entries for ",
          layout->components(), " components");
  Vector parameters(layout->size());
  layout->weights().of(parameters) = weights;
  for (Index f = 0; f < layout->fields(); ++f) {
    const Field field = kind.fields()[f];
    const Matrix& values = fields[f];
    const bool is_number = field.kind != FieldKind::categories;
    require(values.rows() == layout->components() &&
                values.cols() == (is_number ? 1 : layout->categories()),
            field.name, " must be given for each of the ", layout->components(), " components");
    for (Index l = 0; l < values.rows(); ++l) {
      auto block = layout->block(f, l).of(parameters);
      if (!is_number) {
        block = values.row(l);
        continue;
      }
      const double x = values(l, 0);
      require(x >= 0 && x <= 1, field.name, " must lie between 0 and 1; got ", x);
      if (field.kind == FieldKind::root) {
        block << x * x, (1 - x) * (1 + x);
      } else {
        block << x, 1 - x;
      }
    }
  }
  return parameters;
}

void require_trials(std::int64_t trials) {
  require(trials >= 0 && trials <= kMaxTrials, "trials must lie between 0 and ", kMaxTrials,
          "; got ", trials);
}

}  // namespace

Model::Model(const ModelKind& kind, Index components, Index categories, Vector parameters)
    : kind_(&kind),
      layout_(checked_layout(kind, components, categories)),
      parameters_(std::move(parameters)) {
  check_and_normalize(*layout_, parameters_);
}

Model::Model(const ModelKind& kind, std::span<const Matrix> fields, const VectorView& weights)
    : Model(kind, weights.size(), fields.empty() ? 0 : fields[0].cols(),
            parameters_of_fields(kind, fields, weights)) {}

Model model_from_fields(const ModelKind& kind, std::span<const Matrix> fields,
                        const VectorView& weights) {
  return {kind, fields, weights};
}

std::string_view Model::name() const { return kind_->name(); }

Vector Model::natural_parameters() const {
  Vector natural = parameters_;
  for (const Block& block : layout_->blocks()) {
    if (block.field.kind != FieldKind::root) continue;
    const double root = std::sqrt(parameters_[block.offset]);
    block.of(natural) << root, 1 - root;
  }
  return natural;
}

Vector Model::rho() const {
  Vector rho = Vector::Zero(components());
  for (const Block& block : layout_->blocks()) {
    if (block.field.name == "rho") rho[block.component] = std::sqrt(parameters_[block.offset]);
  }
  return rho;
}

Model Model::with_parameters(Vector parameters) const {
  check_and_normalize(*layout_, parameters);
  return {*kind_, layout_, std::move(parameters)};
}

Model Model::with_components(std::span<const Index> chosen) const {
  const auto layout = checked_layout(*kind_, std::ssize(chosen), categories());
  Vector parameters(layout->size());
  auto new_weights = layout->weights().of(parameters);
  for (Index l = 0; l < layout->components(); ++l) {
    require(chosen[l] >= 0 && chosen[l] < components(), "there is no component ", chosen[l]);
    new_weights[l] = weights()[chosen[l]];
    for (Index f = 0; f < layout->fields(); ++f) {
      layout->block(f, l).of(parameters) = layout_->block(f, chosen[l]).of(parameters_);
    }
  }
  require(new_weights.sum() > 0, "the chosen components all have weight 0");
  new_weights /= new_weights.sum();
  return {*kind_, layout, std::move(parameters)};
}

Vector Model::mean(std::int64_t trials) const {
  require_trials(trials);
  Vector mean = Vector::Zero(categories());
  for (Index l = 0; l < components(); ++l) {
    mean += weights()[l] * static_cast<double>(trials) * kind_->spread(*this, l).mean;
  }
  return mean;
}

Matrix Model::covariance(std::int64_t trials) const {
  require<LimitExceeded>(categories() <= kMaxDenseParameters,
                         "a covariance matrix may have at most ", kMaxDenseParameters,
                         " categories; the model has ", categories());
  const Vector overall = mean(trials);
  const auto m = static_cast<double>(trials);
  Matrix covariance = Matrix::Zero(categories(), categories());
  for (Index l = 0; l < components(); ++l) {
    const Spread own = kind_->spread(*this, l);
    const Vector shift = m * own.mean - overall;
    const auto outer = [](const Vector& v) { return v.lazyProduct(v.transpose()); };
    // A multinomial's covariance, what the spread adds to it, and that between components.
    covariance +=
        weights()[l] *
        (m * ((m - 1) * own.weight * outer(own.direction) - outer(own.mean)) + outer(shift));
    covariance.diagonal() += weights()[l] * m * (own.mean + (m - 1) * own.diagonal);
  }
  return covariance;
}

IntMatrix Model::sample(const IntVectorView& trials, std::uint64_t seed,
                        const Execution& execution) const {
  require_output_size(trials.size(), categories());
  for (const std::int64_t size : trials) require_trials(size);
  return sample_rows(*this, trials, seed, execution);
}

Information Model::information(std::int64_t trials, const InformationOptions& options,
                               const Execution& execution) const {
  return information(ClusterSizes{{trials, 1}}, options, execution);
}

Information Model::information(const ClusterSizes& sizes, const InformationOptions& options,
                               const Execution& execution) const {
  require(options.method != InformationMethod::observed,
          "the observed information needs data: use observed_information");
  require(options.tolerance.value_or(1) > 0, "tol must be positive; got ",
          options.tolerance.value_or(1));
  ClusterSizes informative;
  informative.reserve(sizes.size());
  for (const SizeClass& size : sizes) {
    require_trials(size.trials);
    require(size.clusters >= 0 && size.clusters < kInfinity,
            "the number of clusters must be finite and not negative; got ", size.clusters);
    if (size.trials > 0 && size.clusters > 0) informative.push_back(size);
  }
  require(!informative.empty(), "trials must hold at least one cluster that is not empty");
  merge_equal_sizes(informative);
  return kind_->information(*this, informative, options, execution);
}

Information Model::observed_information(const Counts& counts, const Execution& execution) const {
  require(counts.clusters() > 0, "no row holds a count above 0");
  require(loglik(counts, execution) > -kInfinity, "the counts have probability 0 under the model");
  return mixinfer::observed_information(*this, *kind_->likelihood(counts.table()), execution);
}

}  // namespace mixinfer
