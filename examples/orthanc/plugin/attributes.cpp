#include "attributes.hpp"

#include <dcmtk/dcmdata/dcsequen.h>

#include <charconv>
#include <cmath>

#include "failure.hpp"

namespace plugin {
namespace {

std::string keyword_of(const DcmTagKey &tag) { return DcmTag(tag).getTagName(); }

}  // namespace

std::string Attributes::ascii(const DcmTagKey &tag) const {
  OFString value;
  item_->findAndGetOFStringArray(tag, value);
  return value.c_str();
}

std::vector<Attributes> Attributes::items(const DcmTagKey &sequence) const {
  std::vector<Attributes> found;
  DcmSequenceOfItems *list = nullptr;
  if (item_->findAndGetSequence(sequence, list).bad()) return found;
  for (DcmObject *item = nullptr; (item = list->nextInContainer(item));)
    found.emplace_back(*static_cast<DcmItem *>(item));
  return found;
}

std::optional<double> Attributes::number(const DcmTagKey &tag) const {
  return ascii(tag).empty() ? std::nullopt : std::optional(numbers<1>(tag)[0]);
}

uint32_t Attributes::whole(const DcmTagKey &tag) const {
  const double value = numbers<1>(tag)[0];
  require_data(value >= 0 && value <= UINT32_MAX && value == std::floor(value),
               "its " + keyword_of(tag) + " is not a whole number; export it again");
  return static_cast<uint32_t>(value);
}

void Attributes::read(const DcmTagKey &tag, double *values, size_t count) const {
  DcmElement *element = nullptr;
  bool is_read = item_->findAndGetElement(tag, element).good() && element->getVM() == count;
  for (size_t at = 0; is_read && at < count; at++) {
    OFString text;
    element->getOFString(text, at);
    const char *start = text.c_str() + (text.c_str()[0] == '+'), *end = text.c_str() + text.size();
    const auto [stop, error] = std::from_chars(start, end, values[at]);
    is_read = error == std::errc() && stop == end;
  }
  if (!is_read)
    throw Failure(kUnusableData, "its " + keyword_of(tag) + " does not hold " + std::to_string(count) +
                                     " number(s); export the original images");
}

FrameAttributes::FrameAttributes(const Attributes &object, const std::optional<Attributes> &own)
    : places_(object.items(DCM_SharedFunctionalGroupsSequence)) {
  if (own) places_.insert(places_.begin(), *own);
  places_.push_back(object);
}

std::vector<Attributes> FrameAttributes::items(const DcmTagKey &sequence) const {
  for (const Attributes &place : places_)
    if (auto found = place.items(sequence); !found.empty()) return found;
  return {};
}

Attributes FrameAttributes::group(const DcmTagKey &sequence) const {
  const std::vector<Attributes> found = items(sequence);
  return found.empty() ? object() : found.front();
}

}  // namespace plugin
