// A study's ROIs with their risks.
#pragma once

#include "measure.hpp"
#include "request.hpp"

namespace plugin {

struct Region {
  /// An index into `Settings::maps`.
  size_t map;
  Slice slice;
  /// Column, row, column, row...
  std::vector<double> points;
};

struct Finding {
  std::string name;
  uint32_t segment, piece;
  /// A `ROIRISK_LABEL_*`, and the class as it was spelled in training, which is empty where there is no label.
  int32_t label;
  std::string class_name;
  double risk, risk_error, expected_loss;
  /// Those of scoring, then those of measuring.
  std::vector<std::string> flags;
  std::array<double, 3> xyz_mm;
  std::map<std::string, double> measured, posted;
  /// Empty if the ROI holds no voxel of any map.
  std::optional<Region> region;
};

struct Assessment {
  std::vector<Finding> findings;
  roirisk::Result result;
  std::vector<std::string> notes;
};

Assessment assess(const Settings &settings, const MeasuredStudy &study, const Request &request);

inline const char *engine_name(const roirisk::Result &result) {
  return result.engine() == ROIRISK_ENGINE_EXACT ? "exact" : "approximate";
}

}  // namespace plugin
