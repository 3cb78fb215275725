#pragma once

#include "counts/table.hpp"
#include "mixinfer/counts/model.hpp"

namespace mixinfer {

/// Every outcome of one cluster, with its probability under a model. `outcome_count` says how many.
struct OutcomeList {
  OutcomeList(const Model& model, std::int64_t trials, const Execution& execution);

  Table table;
  Vector probabilities;
};

}  // namespace mixinfer
