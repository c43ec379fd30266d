// The "Roirisk" section of Orthanc's configuration.
#pragma once

#include <json/json.h>

#include <map>
#include <optional>
#include <roirisk.hpp>
#include <string>
#include <vector>

namespace plugin {

/// DICOM keywords, and the pattern that each one's value must match.
using Criteria = std::map<std::string, std::string>;

struct Settings {
  /// Throws if the section is mistaken in any way, so that Orthanc does not start.
  explicit Settings(const Json::Value &section);

  roirisk::Scorer scorer() const;

  roirisk::Model model;
  std::map<std::string, Criteria> maps;
  std::string outline_map;
  Criteria segmentation;
  bool newest_segmentation;
  std::vector<std::string> segments;
  bool split;
  double min_volume_mm3;
  std::optional<double> alpha, prevalence;
  bool automatic;
};

}  // namespace plugin
