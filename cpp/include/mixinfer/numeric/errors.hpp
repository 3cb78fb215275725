#pragma once

#include <stdexcept>

namespace mixinfer {

/// The base of everything that the library throws.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An argument or a cell of the data is wrong; the message names it.
struct InvalidInput : Error {
  using Error::Error;
};

/// The job is past a stated limit; the message names the route that works.
struct LimitExceeded : InvalidInput {
  using InvalidInput::InvalidInput;
};

/// The data cannot tell the parameters apart, so no honest number exists.
struct NotIdentified : InvalidInput {
  using InvalidInput::InvalidInput;
};

/// An iteration ended without an answer that can be trusted.
struct NotConverged : Error {
  using Error::Error;
};

/// The monitor of an `Execution` returned false.
struct Cancelled : Error {
  Cancelled() : Error("cancelled") {}
};

}  // namespace mixinfer
