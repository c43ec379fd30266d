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

  std::string uid() const { return tags["SOPInstanceUID"].asString(); }
};

struct Series {
  std::string id;
  /// Sorted, so that nothing depends on the order of arrival.
  std::vector<std::string> instances;
  /// The attributes of the first of them.
  Json::Value tags;
};

struct Sources {
  std::map<std::string, Series> maps;
  Instance segmentation;
  /// The reports are the plugin's own, oldest first.
  std::vector<Instance> other_segmentations, value_maps, reports;
};

/// The SOP Instance UIDs in a sequence of studies, series and instances.
std::set<std::string> cited_in(const Json::Value &studies);

/// `chosen` is empty, or the caller's choice of segmentation: an instance's or a series' identifier or UID.
Sources find_sources(const Settings &settings, const std::string &study, const std::string &chosen);

}  // namespace plugin
