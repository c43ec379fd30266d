// Fetching numbers and codes from a DICOM object, or from a frame's functional groups.
#pragma once

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcitem.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace plugin {

class Attributes {
 public:
  explicit Attributes(DcmItem &item) : item_(&item) {}

  bool has(const DcmTagKey &tag) const { return item_->tagExists(tag); }
  /// For UIDs and code strings, which need no character set. It is empty if the attribute is absent.
  std::string ascii(const DcmTagKey &tag) const;
  std::vector<Attributes> items(const DcmTagKey &sequence) const;
  std::optional<double> number(const DcmTagKey &tag) const;
  uint32_t whole(const DcmTagKey &tag) const;

  template <size_t N>
  std::array<double, N> numbers(const DcmTagKey &tag) const {
    std::array<double, N> values;
    read(tag, values.data(), N);
    return values;
  }

 private:
  void read(const DcmTagKey &tag, double *values, size_t count) const;

  DcmItem *item_;
};

/// The places where a frame's attributes may stand.
class FrameAttributes {
 public:
  FrameAttributes(const Attributes &object, const std::optional<Attributes> &own);

  std::vector<Attributes> items(const DcmTagKey &sequence) const;
  /// The frame's own functional group, or else the shared one, or else the object itself, as in a classic image.
  Attributes group(const DcmTagKey &sequence) const;
  const Attributes &object() const { return places_.back(); }

 private:
  std::vector<Attributes> places_;
};

}  // namespace plugin
