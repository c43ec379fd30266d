#include "orthanc.hpp"

#include "failure.hpp"
#include "text.hpp"

namespace plugin::orthanc {
namespace {

/// Runs a call that fills one of Orthanc's buffers.
template <class Call>
std::string filled(const std::string &action, Call call) {
  OrthancPluginMemoryBuffer buffer{};
  const OrthancPluginErrorCode code = call(&buffer);
  if (code == OrthancPluginErrorCode_UnknownResource || code == OrthancPluginErrorCode_InexistentItem)
    throw Failure(kNotFound, "the study, or a part of it, is not in Orthanc; check the identifier");
  if (code != OrthancPluginErrorCode_Success)
    throw Failure(kInternal, "Orthanc could not " + action + ": " + OrthancPluginGetErrorDescription(context, code));
  const auto release = [](OrthancPluginMemoryBuffer *held) { OrthancPluginFreeMemoryBuffer(context, held); };
  const std::unique_ptr<OrthancPluginMemoryBuffer, decltype(release)> owner(&buffer, release);
  return std::string(std::string_view(static_cast<const char *>(buffer.data), buffer.size));
}

}  // namespace

Json::Value configuration() {
  const auto release = [](char *held) { OrthancPluginFreeString(context, held); };
  const std::unique_ptr<char, decltype(release)> text(OrthancPluginGetConfiguration(context), release);
  return parse_json(text ? text.get() : "").value();
}

std::string get(const std::string &uri) {
  return filled("read the study", [&](auto *buffer) { return OrthancPluginRestApiGet(context, buffer, uri.c_str()); });
}

Json::Value get_json(const std::string &uri) { return parse_json(get(uri)).value(); }

Json::Value tags(const std::string &instance) { return get_json("/instances/" + instance + "/tags?simplify"); }

std::string store(const std::vector<uint8_t> &file) {
  const std::string reply = filled("store the report", [&](auto *buffer) {
    return OrthancPluginRestApiPost(context, buffer, "/instances", file.data(), file.size());
  });
  const Json::Value stored = parse_json(reply).value();
  if (stored["Status"] != "Success" && stored["Status"] != "AlreadyStored")
    throw Failure(kInternal, "Orthanc did not keep the report; check its filters of incoming instances");
  return stored["ID"].asString();
}

bool is_keyword(const std::string &name) {
  OrthancPluginDictionaryEntry entry;
  return OrthancPluginLookupDictionary(context, &entry, name.c_str()) == OrthancPluginErrorCode_Success;
}

// Orthanc shows nothing below a warning by default.
void log(const std::string &message) { OrthancPluginLogWarning(context, ("roirisk: " + message).c_str()); }

}  // namespace plugin::orthanc
