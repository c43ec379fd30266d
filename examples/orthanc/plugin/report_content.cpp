#include "report_content.hpp"

#include <algorithm>
#include <cmath>

#include "orthanc.hpp"
#include "text.hpp"

namespace plugin {
namespace {

Code dcm(const char *value, const char *meaning) { return {value, "DCM", meaning}; }
Code sct(const char *value, const char *meaning) { return {value, "SCT", meaning}; }
Code ucum(const char *value, const char *meaning) { return {value, "UCUM", meaning}; }
Code own(const char *value, const char *meaning) { return {value, kOwnScheme, meaning}; }

Code label_code(int32_t label) {
  if (label == ROIRISK_LABEL_POSITIVE) return sct("10828004", "Positive");
  return label == ROIRISK_LABEL_NEGATIVE ? sct("260385009", "Negative") : sct("82334004", "Indeterminate");
}

void write_observer(Content &report) {
  report.code(kModifier, dcm("121049", "Language of Content Item and Descendants"), {"en", "RFC5646", "English"});
  report.code(kContext, dcm("121005", "Observer Type"), dcm("121007", "Device"));
  report.uid(kContext, dcm("121012", "Device Observer UID"), orthanc::uid_from("roirisk"));
  report.text(kContext, dcm("121013", "Device Observer Name"), "roirisk");
  report.code(kModifier, dcm("121058", "Procedure reported"), sct("363679005", "Imaging procedure"));
}

void write_image_library(Content library, const MeasuredStudy &study) {
  // The template needs no name here, but highdicom's search fails on an item without one.
  const Code source = sct("260753009", "Source");
  for (const std::vector<Slice> &slices : study.slices) {
    Content group = library.container(dcm("126200", "Image Library Group"));
    for (const Slice &slice : slices)
      if (slice.frame <= 1) group.image(kContains, source, {slice.sop_class_uid, slice.sop_instance_uid, 0});
  }
}

void write_algorithm(Content &measurements, const roirisk::Model &model, const roirisk::Result &result) {
  const std::string name = model.text(ROIRISK_CARD_NAME), version = model.text(ROIRISK_CARD_VERSION);
  measurements.text(kModifier, dcm("111001", "Algorithm Name"), name.empty() ? "unnamed roirisk model" : name);
  measurements.text(kModifier, dcm("111003", "Algorithm Version"), version.empty() ? "unversioned" : version);
  for (const std::string &parameter :
       {"fingerprint=" + result.model_fingerprint(), "alpha=" + decimal(result.alpha()),
        "prevalence=" + decimal(result.prevalence()), "seed=" + std::to_string(result.seed()),
        std::string("engine=") + engine_name(result)})
    measurements.text(kModifier, dcm("111002", "Algorithm Parameters"), parameter);
}

void write_finding(Content group, const Finding &finding, const Json::Value &segmentation) {
  const std::string identity = segmentation["SOPInstanceUID"].asString() + " " + std::to_string(finding.segment) + " " +
                               std::to_string(finding.piece);
  group.text(kContext, dcm("112039", "Tracking Identifier"), finding.name);
  group.uid(kContext, dcm("112040", "Tracking Unique Identifier"), orthanc::uid_from(identity));
  const Code region = dcm("111030", "Image Region");
  if (finding.region)
    group.polyline(region, finding.region->points)
        .image(DSRTypes::RT_selectedFrom, dcm("111040", "Original Source"), finding.region->slice);
  else
    group.point(region, finding.xyz_mm, segmentation["FrameOfReferenceUID"].asString());

  // OHIF draws an ROI's numbers beside it and nothing else, so the flags are counted too.
  const Code percent = ucum("%", "percent");
  if (!std::isnan(finding.risk)) group.number(own("risk", "Risk"), 100 * finding.risk, percent);
  if (finding.risk_error > 0) group.number(own("risk-error", "Sampling error"), 100 * finding.risk_error, percent);
  if (!finding.flags.empty())
    group.number(own("flag-count", "Warnings"), finding.flags.size(), ucum("{flags}", "flags"));

  group.code(kContains, own("label", "Label"), label_code(finding.label));
  group.text(kContains, own("class", "Class"), finding.class_name);
  for (const std::string &flag : finding.flags) group.text(kContains, own("flag", "Flag"), flag);
  for (const auto &[name, value] : finding.posted)
    group.text(kContains, own("posted", "Posted feature"), name + "=" + decimal(value, 17));
}

}  // namespace

void write_content(DSRDocumentTree &tree, const ScoredStudy &study) {
  Content report = Content::root(tree, dcm("126000", "Imaging Measurement Report"), "1500");
  write_observer(report);
  write_image_library(report.container(dcm("111028", "Image Library")), study.measured);

  Content measurements = report.container(dcm("126010", "Imaging Measurements"));
  write_algorithm(measurements, study.settings.model, study.assessment.result);
  // OHIF opens a report on the image of its first group.
  std::vector<Finding> findings = study.assessment.findings;
  std::stable_partition(findings.begin(), findings.end(), [](const Finding &roi) { return roi.region.has_value(); });
  for (const Finding &finding : findings)
    write_finding(measurements.container(dcm("125007", "Measurement Group"), "1410"), finding,
                  study.sources.segmentation.tags);

  Content remarks = report.container({"C0034375", "UMLS", "Qualitative Evaluations"});
  const Code comment = dcm("121106", "Comment");
  remarks.text(kContains, comment, kCaution);
  remarks.text(kContains, own("intended-use", "Intended use"), study.settings.model.text(ROIRISK_CARD_INTENDED_USE));
  for (const std::string &note : study.assessment.notes) remarks.text(kContains, comment, note);
}

}  // namespace plugin
