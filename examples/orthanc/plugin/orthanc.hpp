// The calls that the plugin makes to Orthanc.
#pragma once

#include <json/json.h>
#include <orthanc/OrthancCPlugin.h>

#include <string>

namespace plugin::orthanc {

/// It is set once, when the plugin is loaded.
inline OrthancPluginContext *context = nullptr;

Json::Value configuration();

std::string get(const std::string &uri);
Json::Value get_json(const std::string &uri);

/// An instance's attributes by keyword. All the study's text is read this way, so Orthanc decodes its character set.
Json::Value tags(const std::string &instance);

/// The same DICOM file without compression.
std::string decompress(const std::string &file);

/// Gives the new instance's identifier.
std::string store(const std::string &file);

/// The same name always gives the same UID.
std::string uid_from(const std::string &name);

void log(const std::string &message);

}  // namespace plugin::orthanc
