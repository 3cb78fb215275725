// Error messages and the checks of arguments that every layer shares.
#pragma once

#include <sstream>
#include <string>

#include "mixinfer/numeric/errors.hpp"

namespace mixinfer {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.precision(12);
  (stream << ... << parts);
  return stream.str();
}

/// Throws `Failure` unless `condition` holds. The message is built only on failure.
template <class Failure = InvalidInput, class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) [[unlikely]] {
    throw Failure(text(parts...));
  }
}

inline void require_level(double level) {
  require(level > 0 && level < 1, "level must lie between 0 and 1, such as 0.95; got ", level);
}

}  // namespace mixinfer
