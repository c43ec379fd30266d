// What a caller may post.
#pragma once

#include <json/json.h>

#include <roirisk.hpp>
#include <string_view>

namespace plugin {

struct Request {
  /// An empty body is an empty request.
  explicit Request(std::string_view body = "");

  /// The measured ROIs, with the features and settings that were posted.
  roirisk::Patient patient_of(const roirisk::Measured &rois) const;

  /// The SEG or structure set to use, or empty.
  std::string segmentation;
  /// By ROI, then by feature: a number, or null where it is missing.
  Json::Value features;
  /// The settings of the extractor that made the features.
  Json::Value extractor;
};

}  // namespace plugin
