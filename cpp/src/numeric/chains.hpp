#pragma once

#include "mixinfer/numeric/types.hpp"

namespace mixinfer {

struct ChainDiagnostics {
  double effective_size = 0;
  double rhat = 0;
};

/// For Markov chains of equal length, one in each row. Each is split in two and the draws are
/// replaced by their ranks; Geyer's initial monotone sequence sums the autocorrelations.
ChainDiagnostics diagnose_chains(const Matrix& chains);

}  // namespace mixinfer
