// The report as a DICOM file: its patient, its place in the study and its evidence.
#pragma once

#include "report_content.hpp"

namespace plugin {

struct ReportPlace {
  std::string series_uid, instance_uid;
  long instance_number;
  /// The attributes of the report that this one replaces, or null.
  Json::Value predecessor;
};

std::string write_report(const ScoredStudy &study, const ReportPlace &place);

}  // namespace plugin
