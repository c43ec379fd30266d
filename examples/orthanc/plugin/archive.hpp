// Keeps a study's last report up to date, and never repeats it.
#pragma once

#include "report_content.hpp"

namespace plugin {

struct KeptReport {
  /// Orthanc's identifier.
  std::string id;
  std::string uid;
  bool is_new;
  /// Its SOP Instance UID, or empty.
  std::string predecessor;
};

bool has_report(const std::string &study_id);

/// Whether a caller has since had the study scored on another of its SEGs, in place of this one.
bool was_overruled(const std::string &study_id, const Sources &sources);

/// Stores the report unless it is the study's last one already. The caller holds the study's lock.
KeptReport keep_report(const std::string &study_id, const ScoredStudy &study);

}  // namespace plugin
