// Which of a study's series are the maps and the segmentation.
#pragma once

#include <set>

#include "settings.hpp"

namespace plugin {

struct Instance {
  /// Orthanc's identifiers.
  std::string id, series;
  /// Its attributes by keyword.
  Json::Value tags;
};

struct Series {
  std::string id;
  /// Sorted, so that nothing depends on the order of arrival.
  std::vector<std::string> instances;
  /// The attributes of the first of them.
  Json::Value tags;
};

struct Sources {
  /// In the order of `Settings::maps`.
  std::vector<Series> maps;
  Instance segmentation;
  /// The SOP Instance UIDs of the study's other SEGs.
  std::set<std::string> other_segmentations;
};

/// `chosen` is empty, or the caller's choice of SEG: an instance's or a series' identifier or UID.
Sources find_sources(const Settings &settings, const std::string &study, const std::string &chosen);

}  // namespace plugin
