// What a caller may post.
#pragma once

#include <json/json.h>

#include <roirisk.hpp>
#include <string_view>

namespace plugin {

struct Request {
  /// The SEG to use, or empty.
  std::string segmentation;
  /// By ROI, then by feature: a number, or null where it is missing.
  Json::Value features;
  /// The settings of the extractor that made the features.
  Json::Value extractor;
};

/// An empty body is an empty request.
Request parse_request(std::string_view body);

/// The posted features that the model uses.
struct PostedFeatures {
  std::vector<std::string> columns;
  /// For each ROI, a value for each column.
  std::vector<std::vector<double>> rows;
  std::vector<std::string> notes;
};

PostedFeatures posted_features(const Request &request, const roirisk::Model &model,
                               const std::vector<std::string> &rois);

}  // namespace plugin
