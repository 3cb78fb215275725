#pragma once

#include "mixinfer/study/experiment.hpp"

namespace mixinfer {

/// Runs the analysis of one data set among many, and returns its `Outcome` as a number.
template <class Analysis>
std::int64_t outcome_of(const Analysis& analysis) {
  Outcome outcome = Outcome::succeeded;
  try {
    analysis();
  } catch (const NotConverged&) {
    outcome = Outcome::not_converged;
  } catch (const NotIdentified&) {
    outcome = Outcome::not_identified;
  } catch (const InvalidInput&) {
    outcome = Outcome::refused;
  }
  return static_cast<std::int64_t>(outcome);
}

}  // namespace mixinfer
