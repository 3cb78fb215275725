#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

#include "mixinfer/numeric/errors.hpp"

namespace mixinfer {

/// An enum beside which `names(Enum)` lists the spelling of each value, in order.
template <class Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires(Enum value) { names(value); };

/// The spelling of a value, as Python and the command line take it.
template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names(value)[static_cast<std::size_t>(value)];
}

/// The value with this spelling. Any other is `InvalidInput`, which lists the choices.
template <NamedEnum Enum>
Enum from_name(std::string_view name) {
  std::string choices;
  int value = 0;
  for (const std::string_view candidate : names(Enum{})) {
    if (candidate == name) return static_cast<Enum>(value);
    choices.append(value++ == 0 ? "'" : ", '").append(candidate).append("'");
  }
  throw InvalidInput(std::string("'").append(name).append("' is not one of ").append(choices));
}

}  // namespace mixinfer
