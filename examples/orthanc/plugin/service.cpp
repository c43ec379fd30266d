#include "service.hpp"

#include "answer.hpp"
#include "orthanc.hpp"
#include "text.hpp"

namespace plugin {

Json::Value Service::score(const std::string &study, const Request &request) {
  const std::lock_guard lock(lock_of(study));
  return score(study, find_sources(settings_, study, request.segmentation), request);
}

std::string Service::score_unasked(const std::string &study) {
  const std::lock_guard lock(lock_of(study));
  const Sources sources = find_sources(settings_, study, "");
  if (was_overruled(study, sources))
    orthanc::log("study " + study + ": keeps the report on the SEG that a caller chose");
  else
    score(study, sources, {});
  return sources.segmentation.id;
}

Json::Value Service::score(const std::string &study, const Sources &sources, const Request &request) const {
  const MeasuredStudy measured = measure(settings_, sources);
  // Once there is a report, an empty one must follow it, or a withdrawn lesion would keep its risk.
  if (measured.rois.roi_count() == 0 && !has_report(study))
    throw Failure(kNoCandidates,
                  "the segmentation has no ROI that matches " + joined(settings_.segments) +
                      "; check the SEG, or correct Segments",
                  joined(measured.notes, "; "));
  const Assessment assessment = assess(settings_, measured, request);
  const ScoredStudy scored{settings_, sources, measured, assessment};
  const KeptReport report = keep_report(study, scored);
  const char *outcome = report.is_new ? "stored" : "already has";
  orthanc::log("study " + study + ": " + outcome + " report " + report.id);
  return answer_of(scored, report);
}

}  // namespace plugin
