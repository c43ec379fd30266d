// What Orthanc calls. No exception may pass these functions.
#include <future>

#include "automatic.hpp"
#include "explorer_script.hpp"
#include "failure.hpp"
#include "orthanc.hpp"
#include "text.hpp"

#if ORTHANC_PLUGINS_VERSION_IS_ABOVE(1, 12, 4)
#define TELL_ORTHANC(call, text) OrthancPlugin##call##2(context, "roirisk", text)
#else
#define TELL_ORTHANC(call, text) OrthancPlugin##call(context, text)
#endif

namespace plugin {
namespace {

using orthanc::context;

std::optional<Service> service;
std::optional<AutomaticScoring> automatic;

void send(OrthancPluginRestOutput *output, uint16_t status, const Json::Value &answer) {
  const std::string body = answer.toStyledString();
  // The study's text must never be taken for a page.
  OrthancPluginSetHttpHeader(context, output, "X-Content-Type-Options", "nosniff");
  if (status == 200) return OrthancPluginAnswerBuffer(context, output, body.data(), body.size(), "application/json");
  // Later releases give an error a Content-Type of their own.
  if (!OrthancPluginCheckVersionAdvanced(context, 1, 12, 2))
    OrthancPluginSetHttpHeader(context, output, "Content-Type", "application/json");
  OrthancPluginSendHttpStatus(context, output, status, body.data(), body.size());
}

void answer_post(OrthancPluginRestOutput *output, const OrthancPluginHttpRequest &http) {
  try {
    const std::string_view body(static_cast<const char *>(http.body), http.bodySize);
    // Orthanc's HTTP threads can have less stack than the library and the parsers need.
    auto answer = std::async(std::launch::async, [&] { return service->score(http.groups[0], Request(body)); });
    send(output, 200, answer.get());
  } catch (const std::exception &) {
    const Failure failure = current_failure();
    Json::Value answer;
    answer["error"] = failure.cause.name;
    answer["message"] = failure.what();
    answer["detail"] = failure.detail;
    for (const std::string &rival : failure.rivals) answer["rivals"].append(rival);
    send(output, failure.cause.http_status, answer);
  }
}

/// Orthanc has checked the caller's credentials by now, as it does for its own routes.
OrthancPluginErrorCode on_request(OrthancPluginRestOutput *output, const char *, const OrthancPluginHttpRequest *http) {
  try {
    if (http->method == OrthancPluginHttpMethod_Post)
      answer_post(output, *http);
    else
      OrthancPluginSendMethodNotAllowed(context, output, "POST");
    return OrthancPluginErrorCode_Success;
  } catch (...) {
    return OrthancPluginErrorCode_Plugin;
  }
}

OrthancPluginErrorCode on_change(OrthancPluginChangeType change, OrthancPluginResourceType, const char *id) {
  try {
    if (change == OrthancPluginChangeType_StableStudy) automatic->add(id);
    if (change == OrthancPluginChangeType_Deleted) automatic->notice_deletion(id);
    // Orthanc's own interface is gone by the time that it unloads the plugin.
    if (change == OrthancPluginChangeType_OrthancStopped) automatic->stop();
    return OrthancPluginErrorCode_Success;
  } catch (...) {
    return OrthancPluginErrorCode_Plugin;
  }
}

void start() {
  TELL_ORTHANC(SetDescription, "Scores a study's ROIs together, and stores the risks as a TID 1500 report.");
  const Json::Value section = orthanc::configuration()["Roirisk"];
  if (section.isNull()) return orthanc::log("idle, because the configuration has no section Roirisk");
  Settings settings(section);
  const bool is_automatic = settings.automatic;
  orthanc::log("using the model " + settings.model.text(ROIRISK_CARD_FINGERPRINT));
  service.emplace(std::move(settings));
  OrthancPluginRegisterRestCallbackNoLock(context, "/studies/([0-9a-f-]+)/roirisk", on_request);
  TELL_ORTHANC(ExtendOrthancExplorer, kExplorerScript);
  if (!is_automatic) return;
  automatic.emplace(*service);
  OrthancPluginRegisterOnChangeCallback(context, on_change);
}

}  // namespace
}  // namespace plugin

extern "C" {

ORTHANC_PLUGINS_API int32_t OrthancPluginInitialize(OrthancPluginContext *context) {
  plugin::orthanc::context = context;
  try {
    if (!OrthancPluginCheckVersion(context)) throw std::runtime_error("it was built for a later Orthanc; rebuild it");
    plugin::start();
    return 0;
  } catch (const std::exception &error) {
    OrthancPluginLogError(context, (std::string("roirisk cannot start: ") + error.what()).c_str());
    return -1;
  }
}

ORTHANC_PLUGINS_API void OrthancPluginFinalize() {
  plugin::automatic.reset();
  plugin::service.reset();
}

ORTHANC_PLUGINS_API const char *OrthancPluginGetName() { return "roirisk"; }

ORTHANC_PLUGINS_API const char *OrthancPluginGetVersion() { return roirisk_version(); }
}
