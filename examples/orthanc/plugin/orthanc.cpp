#include "orthanc.hpp"

#include <dcmtk/config/osconfig.h>
#include <dcmtk/ofstd/ofuuid.h>

#include <algorithm>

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

std::string taken(char *text) {
  if (!text) throw std::bad_alloc();
  const auto release = [](char *held) { OrthancPluginFreeString(context, held); };
  return std::unique_ptr<char, decltype(release)>(text, release).get();
}

}  // namespace

Json::Value configuration() { return parse_json(taken(OrthancPluginGetConfiguration(context))).value(); }

std::string get(const std::string &uri) {
  return filled("read the study", [&](auto *buffer) { return OrthancPluginRestApiGet(context, buffer, uri.c_str()); });
}

Json::Value get_json(const std::string &uri) { return parse_json(get(uri)).value(); }

Json::Value tags(const std::string &instance) { return get_json("/instances/" + instance + "/tags?simplify"); }

std::string decompress(const std::string &file) {
  const auto release = [](OrthancPluginDicomInstance *held) { OrthancPluginFreeDicomInstance(context, held); };
  const char *explicit_little_endian = "1.2.840.10008.1.2.1";
  const std::unique_ptr<OrthancPluginDicomInstance, decltype(release)> instance(
      OrthancPluginTranscodeDicomInstance(context, file.data(), file.size(), explicit_little_endian), release);
  require_data(instance != nullptr, "Orthanc cannot decode its compression; send it uncompressed");
  return filled("decompress an image",
                [&](auto *buffer) { return OrthancPluginSerializeDicomInstance(context, buffer, instance.get()); });
}

std::string store(const std::string &file) {
  const std::string reply = filled("store the report", [&](auto *buffer) {
    return OrthancPluginRestApiPost(context, buffer, "/instances", file.data(), file.size());
  });
  const Json::Value stored = parse_json(reply).value();
  if (stored["Status"] != "Success" && stored["Status"] != "AlreadyStored")
    throw Failure(kInternal, "Orthanc did not keep the report; check its filters of incoming instances");
  return stored["ID"].asString();
}

std::string uid_from(const std::string &name) {
  std::string digest = taken(OrthancPluginComputeSha1(context, name.data(), name.size()));
  digest.erase(std::remove(digest.begin(), digest.end(), '-'), digest.end());
  OFUUID::BinaryRepresentation uuid;
  for (size_t at = 0; at < sizeof uuid.value; at++) uuid.value[at] = std::stoi(digest.substr(2 * at, 2), nullptr, 16);
  // These bits mark a UUID as made from a name by SHA-1.
  uuid.value[6] = (uuid.value[6] & 0x0f) | 0x50;
  uuid.value[8] = (uuid.value[8] & 0x3f) | 0x80;
  OFString uid;
  return OFUUID(uuid).toString(uid, OFUUID::ER_RepresentationOID).c_str();
}

// Orthanc shows nothing below a warning by default.
void log(const std::string &message) { OrthancPluginLogWarning(context, ("roirisk: " + message).c_str()); }

}  // namespace plugin::orthanc
