#include "io/strict_json.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/error.hpp"

namespace wafersim::io {
namespace {

using nlohmann::json;

/// Builds the document, and refuses what the library's own builder would let through.
class StrictBuilder final : public json::json_sax_t {
 public:
  StrictBuilder(json& document, const StreamedList& streamed) : slot_(&document), streamed_(streamed) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_array(std::size_t /*size*/) override { return open(json::value_t::array); }
  bool start_object(std::size_t /*size*/) override { return open(json::value_t::object); }
  bool end_array() override { return end_object(); }

  bool end_object() override {
    open_.pop_back();
    return hand_over();
  }

  bool key(std::string& name) override {
    const auto [entry, is_new] = open_.back()->get_ref<json::object_t&>().try_emplace(name);
    if (!is_new) refuse("an object has the key \"{:.80}\" twice", name);
    if (open_.size() == 1) is_streaming_ = streamed_.take && name == streamed_.key;
    slot_ = &entry->second;
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const json::exception& error) override {
    const std::string_view message = error.what();
    refuse("{:.240}", message.substr(message.find("] ") + 2));
  }

 private:
  json& next_value() { return !open_.empty() && open_.back()->is_array() ? open_.back()->emplace_back() : *slot_; }

  bool add(json value) {
    next_value() = std::move(value);
    return hand_over();
  }

  bool open(json::value_t kind) {
    constexpr std::size_t deepest = 32;
    if (open_.size() == deepest) refuse("the nesting is deeper than {} levels", deepest);
    open_.push_back(&(next_value() = json(kind)));
    return true;
  }

  /// After each whole value.
  bool hand_over() {
    if (is_streaming_ && open_.size() == 2 && open_.back()->is_array()) {
      streamed_.take(open_.back()->back());
      open_.back()->clear();
    }
    return true;
  }

  std::vector<json*> open_;
  json* slot_;  ///< of the document, or of the last key
  const StreamedList& streamed_;
  bool is_streaming_ = false;
};

}  // namespace

json parse_json(std::string_view text, const StreamedList& streamed) {
  json document;
  StrictBuilder builder(document, streamed);
  json::sax_parse(text, &builder);
  return document;
}

void expect_keys(const nlohmann::json& object, std::string_view what, std::initializer_list<std::string_view> keys) {
  if (!object.is_object()) refuse("{} must be an object, not {}", what, object.type_name());
  for (auto entry = object.begin(); entry != object.end(); ++entry) {
    if (!std::ranges::contains(keys, entry.key())) {
      refuse_unknown(fmt::format("key of {}", what), entry.key(), {keys.begin(), keys.size()});
    }
  }
}

const nlohmann::json& required(const nlohmann::json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end()) refuse("\"{}\" is missing", key);
  return *found;
}

std::int64_t whole_number(const nlohmann::json& value, std::string_view what, std::int64_t least, std::int64_t most) {
  const double number = value.is_number() ? value.get<double>() : std::nan("");
  if (number != std::floor(number) || number < static_cast<double>(least) || number > static_cast<double>(most)) {
    refuse("\"{}\" must be a whole number from {} to {}, not {:.40}", what, least, most, value.dump());
  }
  return static_cast<std::int64_t>(number);
}

}  // namespace wafersim::io
