// Hands a study's SEG and maps to the library, which makes the ROIs.
#pragma once

#include "sources.hpp"

namespace plugin {

struct Slice {
  std::string sop_class_uid, sop_instance_uid;
  /// From 1, in a multi-frame image. It is 0 in any other.
  size_t frame;
};

struct MeasuredStudy {
  roirisk::Measured rois;
  /// For each map, its slices by the index that an outline gives.
  std::vector<std::vector<Slice>> slices;
  /// On the segments that gave no ROI.
  std::vector<std::string> notes;
};

MeasuredStudy measure(const Settings &settings, const Sources &sources);

}  // namespace plugin
