#pragma once

#include <array>
#include <memory>

#include "means/profiler.hpp"
#include "means/survey.hpp"
#include "mixinfer/means/inference.hpp"

namespace mixinfer {

/// The answer of `infer_mean` with the working state that later questions start from.
struct Analysis {
  Analysis(const Sample& sample, const Family& family, const MeanOptions& options,
           const Execution& execution);

  Survey survey;
  MeanInference answer;
  std::unique_ptr<Profiler> profiler;
  /// At the lower and the upper end of the interval.
  std::array<ProfilePoint, 2> ends;
};

}  // namespace mixinfer
