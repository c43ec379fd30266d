#include "content_tree.hpp"

#include "failure.hpp"
#include "text.hpp"

namespace plugin {
namespace {

/// Values that come from the study are copied as they are, even where they break DICOM's rules.
constexpr bool kUnchecked = false;

}  // namespace

void check_written(const OFCondition &outcome) {
  if (outcome.bad()) throw Failure(kInternal, "the report could not be written; please report it", outcome.text());
}

Content Content::root(DSRDocumentTree &tree, const Code &title, const char *template_id) {
  check_written(tree.addContentItem(DSRTypes::RT_isRoot, DSRTypes::VT_Container, title));
  check_written(tree.getCurrentContentItem().setTemplateIdentification(template_id, "DCMR"));
  return Content(tree);
}

DSRContentItem &Content::add(Relation relation, DSRTypes::E_ValueType type, const Code &name) {
  // The cursor is at the last item added, which lies somewhere below this one.
  size_t last_child = tree_.getNodeID();
  while (has_children_ && tree_.getParentNode() && tree_.getParentNode()->getNodeID() != node_)
    last_child = tree_.goUp();
  const auto mode = has_children_ ? DSRTypes::AM_afterCurrent : DSRTypes::AM_belowCurrent;
  const bool is_added = last_child && tree_.addContentItem(relation, type, mode);
  check_written(is_added ? EC_Normal : SR_EC_CannotAddContentItem);
  has_children_ = true;
  check_written(tree_.getCurrentContentItem().setConceptName(name));
  return tree_.getCurrentContentItem();
}

Content Content::container(const Code &name, const char *template_id) {
  DSRContentItem &item = add(kContains, DSRTypes::VT_Container, name);
  if (template_id) check_written(item.setTemplateIdentification(template_id, "DCMR"));
  return Content(tree_);
}

void Content::text(Relation relation, const Code &name, const std::string &value) {
  // A text item may not be empty.
  if (value.find_first_not_of(' ') == std::string::npos) return;
  check_written(add(relation, DSRTypes::VT_Text, name).setStringValue(value.c_str(), kUnchecked));
}

void Content::code(Relation relation, const Code &name, const Code &value) {
  check_written(add(relation, DSRTypes::VT_Code, name).setCodeValue(value));
}

void Content::uid(Relation relation, const Code &name, const std::string &value) {
  check_written(add(relation, DSRTypes::VT_UIDRef, name).setStringValue(value.c_str()));
}

void Content::number(const Code &name, double value, const Code &unit) {
  DSRNumericMeasurementValue measurement(decimal(value).c_str(), unit);
  check_written(measurement.setFloatingPointRepresentation(value));
  check_written(add(kContains, DSRTypes::VT_Num, name).setNumericValue(measurement));
}

void Content::image(Relation relation, const Code &name, const Slice &slice) {
  DSRImageReferenceValue reference(slice.sop_class_uid.c_str(), slice.sop_instance_uid.c_str(), kUnchecked);
  if (slice.frame) reference.getFrameList().addItem(static_cast<Sint32>(slice.frame));
  check_written(add(relation, DSRTypes::VT_Image, name).setImageReference(reference, kUnchecked));
}

Content Content::polyline(const Code &name, const std::vector<double> &points) {
  DSRSpatialCoordinatesValue line(DSRTypes::GT_Polyline);
  for (size_t at = 0; at < points.size(); at += 2) line.getGraphicDataList().addItem(points[at], points[at + 1]);
  check_written(add(kContains, DSRTypes::VT_SCoord, name).setSpatialCoordinates(line));
  return Content(tree_);
}

void Content::point(const Code &name, const std::array<double, 3> &xyz_mm, const std::string &frame_of_reference) {
  DSRSpatialCoordinates3DValue place(DSRTypes::GT3_Point);
  place.getGraphicDataList().addItem(xyz_mm[0], xyz_mm[1], xyz_mm[2]);
  check_written(place.setFrameOfReferenceUID(frame_of_reference.c_str(), kUnchecked));
  check_written(add(kContains, DSRTypes::VT_SCoord3D, name).setSpatialCoordinates3D(place, kUnchecked));
}

}  // namespace plugin
