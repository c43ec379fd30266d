// JSON and messages.
#pragma once

#include <json/json.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plugin {

/// Empty unless `text` is one JSON object or array, without repeated keys.
inline std::optional<Json::Value> parse_json(std::string_view text) {
  Json::CharReaderBuilder builder;
  Json::CharReaderBuilder::strictMode(&builder.settings_);
  const std::unique_ptr<Json::CharReader> reader(builder.newCharReader());
  try {
    if (Json::Value value; reader->parse(text.data(), text.data() + text.size(), &value, nullptr)) return value;
  } catch (const Json::Exception &) {
    // It is nested too deeply.
  }
  return std::nullopt;
}

inline std::string joined(const std::vector<std::string> &items, const std::string &separator = ", ") {
  std::string text;
  for (const std::string &item : items) text += (text.empty() ? "" : separator) + item;
  return text;
}

inline std::string in_quotes(const std::string &text) { return "'" + text + "'"; }

}  // namespace plugin
