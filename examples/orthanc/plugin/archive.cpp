// The archive itself is the only record: a report's UID is a digest of all that it rests on. So a restart, a
// restored backup and a deleted report need no care.
#include "archive.hpp"

#include <algorithm>

#include "orthanc.hpp"
#include "report_file.hpp"
#include "text.hpp"

namespace plugin {
namespace {

/// It leaves room for the last bits to differ on another processor.
constexpr int kComparedDigits = 10;

/// The measurements stand in for the pixels. So an instance that is overwritten under its old UID counts as changed,
/// and one that is only sent again in another transfer syntax does not.
std::string grounds_of(const std::string &study_id, const ScoredStudy &study) {
  const roirisk::Result &result = study.assessment.result;
  Json::Value grounds(Json::objectValue);
  grounds["study"] = study_id;
  grounds["model"] = result.model_fingerprint();
  grounds["alpha"] = result.alpha();
  grounds["prevalence"] = result.prevalence();
  grounds["segmentation"] = study.sources.segmentation.tags["SOPInstanceUID"];
  for (const Series &series : study.sources.maps) grounds["maps"].append(json_array(series.instances));
  for (const Finding &finding : study.assessment.findings) {
    Json::Value &roi = grounds["rois"][finding.name];
    roi["xyz"] = json_array(finding.xyz_mm);
    for (const auto &[name, value] : finding.measured) roi["measured"][name] = value;
    for (const auto &[name, value] : finding.posted) roi["posted"][name] = value;
    if (finding.region) roi["outline"] = json_array(finding.region->points);
  }
  return write_json(grounds, kComparedDigits);
}

long number_of(const Json::Value &instance) { return instance["IndexInSeries"].asInt(); }

/// A study's reports share a series, of which OHIF shows the last: superseded risks stay off the images.
std::string series_uid_of(const std::string &study_id) { return orthanc::uid_from("reports of " + study_id); }

/// Oldest first.
std::vector<Json::Value> list_reports(const std::string &study_id) {
  const std::string series_uid = series_uid_of(study_id);
  std::vector<Json::Value> reports;
  for (const Json::Value &series : orthanc::get_json("/studies/" + study_id + "/series"))
    if (series["MainDicomTags"]["SeriesInstanceUID"] == series_uid)
      for (const Json::Value &report : orthanc::get_json("/series/" + series["ID"].asString() + "/instances"))
        reports.push_back(report);
  std::sort(reports.begin(), reports.end(), [](const auto &a, const auto &b) { return number_of(a) < number_of(b); });
  return reports;
}

std::string predecessor_of(const Json::Value &tags) {
  const Json::Value &series = tags["PredecessorDocumentsSequence"][0]["ReferencedSeriesSequence"][0];
  return series["ReferencedSOPSequence"][0]["ReferencedSOPInstanceUID"].asString();
}

bool cites(const Json::Value &report, const std::set<std::string> &uids) {
  const Json::Value tags = orthanc::tags(report["ID"].asString());
  for (const Json::Value &series : tags["CurrentRequestedProcedureEvidenceSequence"][0]["ReferencedSeriesSequence"])
    for (const Json::Value &instance : series["ReferencedSOPSequence"])
      if (uids.count(instance["ReferencedSOPInstanceUID"].asString())) return true;
  return false;
}

}  // namespace

bool has_report(const std::string &study_id) { return !list_reports(study_id).empty(); }

bool was_overruled(const std::string &study_id, const Sources &sources) {
  const std::vector<Json::Value> reports = list_reports(study_id);
  const std::string uid = sources.segmentation.tags["SOPInstanceUID"].asString();
  return !reports.empty() && cites(reports.back(), sources.other_segmentations) &&
         std::any_of(reports.begin(), reports.end(), [&](const Json::Value &report) { return cites(report, {uid}); });
}

KeptReport keep_report(const std::string &study_id, const ScoredStudy &study) {
  // The predecessor is part of the digest, so a return to earlier grounds makes a report of its own.
  const std::string grounds = grounds_of(study_id, study);
  const auto uid_after = [&](const std::string &predecessor) { return orthanc::uid_from(grounds + predecessor); };
  ReportPlace place{series_uid_of(study_id), "", 1, {}};
  std::string last_uid;
  if (const std::vector<Json::Value> reports = list_reports(study_id); !reports.empty()) {
    const std::string last_id = reports.back()["ID"].asString();
    const Json::Value last = orthanc::tags(last_id);
    last_uid = last["SOPInstanceUID"].asString();
    if (last_uid == uid_after(predecessor_of(last))) return {last_id, last_uid, false, predecessor_of(last)};
    place.instance_number = number_of(reports.back()) + 1;
    place.predecessor = last;
  }
  place.instance_uid = uid_after(last_uid);
  return {orthanc::store(write_report(study, place)), place.instance_uid, true, last_uid};
}

}  // namespace plugin
