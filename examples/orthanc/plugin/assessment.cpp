#include "assessment.hpp"

#include "failure.hpp"
#include "text.hpp"

namespace plugin {
namespace {

template <class T>
void append(std::vector<T> &to, const std::vector<T> &more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// The outline on the first map that has one.
std::optional<Region> find_region(const Settings &settings, const MeasuredStudy &study, size_t roi) {
  for (size_t map = 0; map < settings.maps.size(); map++)
    if (auto outline = study.rois.outline(roi, settings.maps[map].first))
      return Region{map, study.slices[map].at(outline->slice), std::move(outline->points)};
  return std::nullopt;
}

roirisk::Result score_rois(const Settings &settings, const roirisk::Measured &rois, const PostedFeatures &posted) {
  std::vector<std::string> columns = rois.columns();
  const std::vector<double> measured = rois.features();
  std::vector<double> features;
  for (size_t roi = 0; roi < posted.rows.size(); roi++) {
    const auto row = measured.begin() + roi * columns.size();
    features.insert(features.end(), row, row + columns.size());
    append(features, posted.rows[roi]);
  }
  append(columns, posted.columns);
  // With no ROI, there is nothing for a caller to post.
  if (posted.rows.empty()) columns = settings.model.feature_names();
  try {
    return settings.scorer(columns).score(roirisk::Patient(columns.size(), features, rois.xyz_mm()));
  } catch (const roirisk::Error &error) {
    if (error.status() == ROIRISK_ERROR_COLUMN_MISMATCH)
      throw Failure(kUnusableData, error.what(), "Each feature is either measured on one of Maps or posted");
    if (error.roi())
      throw Failure(kUnusableData, error.what(), "The ROI is " + in_quotes(rois.names().at(*error.roi())));
    throw;
  }
}

}  // namespace

Assessment assess(const Settings &settings, const MeasuredStudy &study, const Request &request) {
  const roirisk::Measured &rois = study.rois;
  const auto names = rois.names(), columns = rois.columns();
  const PostedFeatures posted = posted_features(request, settings.model, names);
  Assessment assessment{{}, score_rois(settings, rois, posted), study.notes};
  const roirisk::Result &result = assessment.result;
  append(assessment.notes, posted.notes);
  if (const auto feature = result.suspect_feature())
    assessment.notes.push_back(in_quotes(*feature) + " looks to be in other units than in training");

  const auto segments = rois.segments(), pieces = rois.pieces(), measured_flags = rois.flags(), flags = result.flags();
  const auto features = rois.features(), xyz_mm = rois.xyz_mm();
  const auto risks = result.risks(), errors = result.risk_errors(), losses = result.expected_losses();
  const auto labels = result.labels();
  for (size_t roi = 0; roi < names.size(); roi++) {
    Finding &finding = assessment.findings.emplace_back();
    finding.name = names[roi];
    finding.segment = segments[roi];
    finding.piece = pieces[roi];
    finding.label = labels[roi];
    if (labels[roi] != ROIRISK_LABEL_NONE) finding.class_name = settings.model.text(ROIRISK_CARD_CLASS, labels[roi]);
    finding.risk = risks[roi];
    finding.risk_error = errors[roi];
    finding.expected_loss = losses[roi];
    finding.flags = roirisk::flag_names(flags[roi]);
    append(finding.flags, roirisk::measured_flag_names(measured_flags[roi]));
    finding.xyz_mm = {xyz_mm[3 * roi], xyz_mm[3 * roi + 1], xyz_mm[3 * roi + 2]};
    for (size_t at = 0; at < columns.size(); at++) finding.measured[columns[at]] = features[roi * columns.size() + at];
    for (size_t at = 0; at < posted.columns.size(); at++) finding.posted[posted.columns[at]] = posted.rows[roi][at];
    finding.region = find_region(settings, study, roi);
    if (!finding.region) assessment.notes.push_back(in_quotes(finding.name) + " is too small to outline on any map");
  }
  return assessment;
}

}  // namespace plugin
