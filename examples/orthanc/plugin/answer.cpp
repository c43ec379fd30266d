#include "answer.hpp"

#include "text.hpp"

namespace plugin {
namespace {

Json::Value text_or_null(const std::string &text) { return text.empty() ? Json::Value() : text; }

Json::Value finding_json(const Finding &finding) {
  Json::Value roi;
  roi["name"] = finding.name;
  roi["segment"] = finding.segment;
  roi["label"] = text_or_null(finding.class_name);
  roi["positive"] = finding.label == ROIRISK_LABEL_NONE ? Json::Value() : finding.label == ROIRISK_LABEL_POSITIVE;
  roi["risk"] = finding.risk;
  roi["risk_error"] = finding.risk_error;
  roi["expected_loss"] = finding.expected_loss;
  roi["flags"] = json_array(finding.flags);
  roi["xyz_mm"] = json_array(finding.xyz_mm);
  for (const auto *features : {&finding.posted, &finding.measured})
    for (const auto &[name, value] : *features) roi["features"][name] = value;
  return roi;
}

}  // namespace

Json::Value answer_of(const ScoredStudy &study, const KeptReport &report) {
  const roirisk::Model &model = study.settings.model;
  const roirisk::Result &result = study.assessment.result;
  Json::Value answer;
  answer["rois"] = Json::arrayValue;
  for (const Finding &finding : study.assessment.findings) answer["rois"].append(finding_json(finding));
  answer["any_positive"] = study.assessment.findings.empty() ? Json::Value() : result.any_positive();
  answer["notes"] = json_array(study.assessment.notes);
  answer["caution"] = kCaution;

  answer["model"]["name"] = model.text(ROIRISK_CARD_NAME);
  answer["model"]["version"] = model.text(ROIRISK_CARD_VERSION);
  answer["model"]["intended_use"] = model.text(ROIRISK_CARD_INTENDED_USE);
  answer["model"]["fingerprint"] = result.model_fingerprint();
  answer["alpha"] = result.alpha();
  answer["prevalence"] = result.prevalence();
  answer["seed"] = Json::UInt64(result.seed());
  answer["engine"] = engine_name(result);
  answer["library_version"] = result.library_version();

  answer["segmentation"] = study.sources.segmentation.id;
  for (size_t map = 0; map < study.sources.maps.size(); map++)
    answer["maps"][study.settings.maps[map].first] = study.sources.maps[map].id;

  answer["report"]["id"] = report.id;
  answer["report"]["uid"] = report.uid;
  answer["report"]["new"] = report.is_new;
  answer["report"]["predecessor"] = text_or_null(report.predecessor);
  return answer;
}

Json::Value answer_of(const Failure &failure) {
  Json::Value answer;
  answer["error"] = failure.cause.name;
  answer["message"] = failure.what();
  answer["detail"] = failure.detail;
  if (!failure.rivals.empty()) answer["rivals"] = json_array(failure.rivals);
  return answer;
}

}  // namespace plugin
