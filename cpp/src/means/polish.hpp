#pragma once

#include "means/profiler.hpp"

namespace mixinfer {

/// Takes a maximum off its grid, unless that would lower the likelihood. A grid splits an atom
/// between two neighbours, which are merged. For a plain sample a step of EM then moves the atoms,
/// which makes their mean the sample's, as at the exact maximum, unless the support holds one back.
ProfilePoint polished(const ProfilePoint& maximum, const RowLikelihood& likelihood);

}  // namespace mixinfer
