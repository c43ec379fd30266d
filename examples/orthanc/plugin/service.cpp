#include "service.hpp"

#include "answer.hpp"
#include "orthanc.hpp"

namespace plugin {

Json::Value Service::score(const std::string &study, const Request &request) {
  const std::lock_guard lock(locks_[std::hash<std::string>()(study) % locks_.size()]);
  const Sources sources = find_sources(settings_, study, request.segmentation);
  const MeasuredStudy measured = measure(settings_, sources);
  const Assessment assessment = assess(settings_, measured, request);
  const ScoredStudy scored{settings_, sources, measured, assessment};
  const KeptReport report = keep_report(study, scored);
  const char *outcome = report.is_new ? "stored" : report.is_superseded ? "has a superseded" : "already has";
  orthanc::log("study " + study + ": " + outcome + " report " + report.id);
  return answer_of(scored, report);
}

}  // namespace plugin
