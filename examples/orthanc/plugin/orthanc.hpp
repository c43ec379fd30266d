// The calls that the plugin makes to Orthanc.
#pragma once

#include <json/json.h>
#include <orthanc/OrthancCPlugin.h>

#include <string>
#include <vector>

namespace plugin::orthanc {

/// It is set once, when the plugin is loaded.
inline OrthancPluginContext *context = nullptr;

Json::Value configuration();

std::string get(const std::string &uri);
Json::Value get_json(const std::string &uri);

/// An instance's attributes by keyword.
Json::Value tags(const std::string &instance);

/// Gives the new instance's identifier.
std::string store(const std::vector<uint8_t> &file);

bool is_keyword(const std::string &name);

void log(const std::string &message);

}  // namespace plugin::orthanc
