// What the report says, as TID 1500 lays it out.
#pragma once

#include "assessment.hpp"
#include "content_tree.hpp"

namespace plugin {

/// The coding scheme of the concepts that DICOM lacks.
inline constexpr const char *kOwnScheme = "99ROIRISK";
inline constexpr const char *kCaution = "Research software, not a certified medical device.";

struct ScoredStudy {
  const Settings &settings;
  const Sources &sources;
  const MeasuredStudy &measured;
  const Assessment &assessment;
};

void write_content(DSRDocumentTree &tree, const ScoredStudy &study);

}  // namespace plugin
