// Writing the content of a structured report, with DCMTK checking each relationship.
#pragma once

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmsr/dsrdoctr.h>

#include <array>
#include <string>
#include <vector>

#include "measure.hpp"

namespace plugin {

using Code = DSRCodedEntryValue;
using Relation = DSRTypes::E_RelationshipType;

inline constexpr Relation kContains = DSRTypes::RT_contains;
inline constexpr Relation kContext = DSRTypes::RT_hasObsContext;
inline constexpr Relation kModifier = DSRTypes::RT_hasConceptMod;

void check_written(const OFCondition &outcome);

/// Adds children to one content item. Finish with a child before adding its next sibling.
class Content {
 public:
  static Content root(DSRDocumentTree &tree, const Code &title, const char *template_id);

  Content container(const Code &name, const char *template_id = nullptr);
  void text(Relation relation, const Code &name, const std::string &value);
  void code(Relation relation, const Code &name, const Code &value);
  void uid(Relation relation, const Code &name, const std::string &value);
  void number(const Code &name, double value, const Code &unit);
  void image(Relation relation, const Code &name, const Slice &slice);
  /// Gives the new item, which needs the image that it is drawn on.
  Content polyline(const Code &name, const std::vector<double> &points);
  void point(const Code &name, const std::array<double, 3> &xyz_mm, const std::string &frame_of_reference);

 private:
  explicit Content(DSRDocumentTree &tree) : tree_(tree), node_(tree.getNodeID()) {}
  DSRContentItem &add(Relation relation, DSRTypes::E_ValueType type, const Code &name);

  DSRDocumentTree &tree_;
  size_t node_;
  bool has_children_ = false;
};

}  // namespace plugin
