// Keeps one report for each distinct scoring of a study.
#pragma once

#include "report_content.hpp"

namespace plugin {

struct KeptReport {
  /// Orthanc's identifier.
  std::string id;
  std::string uid;
  bool is_new;
  /// A later report, from other sources or settings, is the one that viewers show.
  bool is_superseded;
  /// Its SOP Instance UID, or empty.
  std::string predecessor;
};

/// Stores the report unless Orthanc has it already. The caller holds the study's lock.
KeptReport keep_report(const std::string &study_id, const ScoredStudy &study);

}  // namespace plugin
