// JSON that users wrote: parsed within limits, and read with messages that name the key at fault.
#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <initializer_list>
#include <string_view>

namespace wafersim::io {

/// A list at the top of a document whose items are taken as they are read, and not kept.
struct StreamedList {
  std::string_view key;
  std::function<void(const nlohmann::json&)> take;
};

/// Refuses a syntax error with its line, a key that an object has twice, and nesting past 32 levels.
nlohmann::json parse_json(std::string_view text, const StreamedList& streamed = {});

/// Refuses anything but an object with only these keys.
void expect_keys(const nlohmann::json& object, std::string_view what, std::initializer_list<std::string_view> keys);

const nlohmann::json& required(const nlohmann::json& object, const char* key);

/// A whole number in any spelling, such as 1e3 or 2.0.
std::int64_t whole_number(const nlohmann::json& value, std::string_view what, std::int64_t least, std::int64_t most);

}  // namespace wafersim::io
