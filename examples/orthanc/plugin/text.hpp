// JSON and numbers as text.
#pragma once

#include <json/json.h>

#include <charconv>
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

/// NaN becomes null.
inline std::string write_json(const Json::Value &value, int digits = 17) {
  Json::StreamWriterBuilder builder;
  builder["precision"] = digits;
  builder["indentation"] = " ";
  return Json::writeString(builder, value);
}

template <class Range>
Json::Value json_array(const Range &items) {
  Json::Value array(Json::arrayValue);
  for (const auto &item : items) array.append(item);
  return array;
}

/// With a point, whatever the locale.
inline std::string decimal(double value, int digits = 9) {
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, value, std::chars_format::general, digits).ptr};
}

inline std::string joined(const std::vector<std::string> &items, const std::string &separator = ", ") {
  std::string text;
  for (const std::string &item : items) text += (text.empty() ? "" : separator) + item;
  return text;
}

inline std::string in_quotes(const std::string &text) { return "'" + text + "'"; }

}  // namespace plugin
