#include "service.hpp"

#include <algorithm>
#include <ctime>

#include "failure.hpp"
#include "orthanc.hpp"
#include "text.hpp"

namespace plugin {
namespace {

roirisk::Measured measure(const Settings &settings, const Sources &sources) {
  const auto file = [](const std::string &instance) { return orthanc::get("/instances/" + instance + "/file"); };
  roirisk::Dicom dicom;
  dicom.set_model(settings.model);
  dicom.add(file(sources.segmentation.id));
  for (const auto *related : {&sources.reports, &sources.value_maps})
    for (const Instance &instance : *related) dicom.add(file(instance.id));
  for (const auto &[map, series] : sources.maps)
    for (const std::string &instance : series.instances) dicom.add_image(map, file(instance));
  const roirisk_selection selection = ROIRISK_SELECT_ALLOW_ABSENT | (settings.split ? ROIRISK_SELECT_SPLIT : 0);
  return dicom.measure(settings.segments, selection, settings.min_volume_mm3);
}

std::string local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  char text[16];
  return {text, std::strftime(text, sizeof text, "%Y%m%d%H%M%S", localtime_r(&now, &parts))};
}

roirisk::Report report_on(const roirisk::Measured &rois, const Settings &settings, const Request &request) {
  try {
    roirisk::Scorer scorer = settings.scorer();
    return {scorer, request.patient_of(rois), settings.outline_map, local_time()};
  } catch (const roirisk::Error &error) {
    if (!error.roi()) throw;
    // The library names no ROI, because its messages may be logged.
    const std::string roi = in_quotes(rois.names().at(*error.roi()));
    if (error.status() == ROIRISK_ERROR_INVALID_ARGUMENT) throw Failure(kBadRequest, error.what(), roi + " lacks it");
    throw Failure(kUnusableData, error.what(), "The ROI is " + roi);
  }
}

/// Whether a caller has since had the study scored on another of its segmentations, in place of this one.
bool was_overruled(const Sources &sources) {
  const auto cites = [](const Instance &report, const Instance &segmentation) {
    return cited_in(report.tags["CurrentRequestedProcedureEvidenceSequence"]).count(segmentation.uid()) > 0;
  };
  const auto &reports = sources.reports, &others = sources.other_segmentations;
  return std::any_of(reports.begin(), reports.end(),
                     [&](auto &report) { return cites(report, sources.segmentation); }) &&
         std::any_of(others.begin(), others.end(), [&](auto &other) { return cites(reports.back(), other); });
}

}  // namespace

Json::Value Service::score(const std::string &study, const Request &request) {
  const std::lock_guard lock(lock_of(study));
  return score(study, find_sources(settings_, study, request.segmentation), request);
}

std::string Service::score_unasked(const std::string &study) {
  const std::lock_guard lock(lock_of(study));
  const Sources sources = find_sources(settings_, study, "");
  if (was_overruled(sources))
    orthanc::log("study " + study + ": keeps the report on the SEG that a caller chose");
  else
    score(study, sources, Request());
  return sources.segmentation.id;
}

Json::Value Service::score(const std::string &study, const Sources &sources, const Request &request) const {
  const roirisk::Report report = report_on(measure(settings_, sources), settings_, request);
  Json::Value answer = parse_json(report.json()).value();
  // Once there is a report, an empty one must follow it, or a withdrawn lesion would keep its risk.
  if (answer["rois"].empty() && sources.reports.empty()) {
    std::vector<std::string> notes;
    for (const Json::Value &note : answer["notes"]) notes.push_back(note.asString());
    const std::string cause = "the segmentation has no ROI that matches " + joined(settings_.segments);
    throw Failure(kNoCandidates, cause + "; check the SEG, or correct Segments", joined(notes, "; "));
  }
  std::string id = report.is_new() ? orthanc::store(report.bytes()) : "";
  for (const Instance &earlier : sources.reports)
    if (earlier.uid() == report.uid()) id = earlier.id;
  orthanc::log("study " + study + (report.is_new() ? ": stored report " : ": already has report ") + id);
  answer["report"]["id"] = id;
  answer["segmentation"] = sources.segmentation.id;
  for (const auto &[map, series] : sources.maps) answer["maps"][map] = series.id;
  return answer;
}

}  // namespace plugin
