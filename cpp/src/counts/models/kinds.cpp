#include "counts/model_kind.hpp"
#include "mixinfer/counts/dirichlet_multinomial.hpp"
#include "mixinfer/counts/multinomial_mixture.hpp"
#include "mixinfer/counts/random_clumped.hpp"
#include "numeric/require.hpp"

namespace mixinfer {

const ModelKind& model_kind(std::string_view name) {
  std::string known;
  for (const ModelKind* kind : {
           &MultinomialMixture::kind(),
           &DirichletMultinomial::kind(),
           &DirichletMultinomialMixture::kind(),
           &RandomClumped::kind(),
       }) {
    if (kind->name() == name) return *kind;
    known += text(known.empty() ? "'" : ", '", kind->name(), "'");
  }
  throw InvalidInput(text("model: '", name, "' is not one of ", known));
}

}  // namespace mixinfer
