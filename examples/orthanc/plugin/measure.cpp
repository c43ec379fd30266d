#include "measure.hpp"

#include "failure.hpp"
#include "frames.hpp"
#include "text.hpp"

namespace plugin {
namespace {

/// A failure names the file's role, as some of the library's do already.
void read_as(const std::string &role, const std::string &instance, const std::function<void(Frame &)> &take) {
  try {
    for_each_frame(instance, take);
  } catch (const std::exception &) {
    const Failure failure = current_failure();
    const std::string message = failure.what();
    throw Failure(failure.cause, message.rfind(role, 0) == 0 ? message : role + ": " + message,
                  joined({failure.detail, "The instance is " + instance}, ". "));
  }
}

/// Gives each segment's label, by number.
std::map<uint32_t, std::string> describe_segments(const Json::Value &tags, roirisk::Segmentation &segmentation) {
  std::map<uint32_t, std::string> labels;
  for (const Json::Value &segment : tags["SegmentSequence"]) {
    const std::string digits = segment["SegmentNumber"].asString();
    uint32_t number = 0;
    require_data(std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc(),
                 "the segmentation: a segment has no SegmentNumber; export it again");
    const bool is_background = number == 0 && tags["SegmentationType"] == "LABELMAP";
    if (is_background) continue;
    labels[number] = segment["SegmentLabel"].asString();
    segmentation.set_name(number, labels[number]);
    for (const char *codes : {"SegmentedPropertyCategoryCodeSequence", "SegmentedPropertyTypeCodeSequence"})
      for (const Json::Value &code : segment[codes])
        segmentation.add_code(number, code["CodingSchemeDesignator"].asString(),
                              code.get("CodeValue", code["LongCodeValue"]).asString(), code["CodeMeaning"].asString());
  }
  return labels;
}

void add_masks(Frame &frame, roirisk::Segmentation &segmentation) {
  const Attributes &object = frame.attributes.object();
  const std::string type = object.ascii(DCM_SegmentationType);
  if (type == "LABELMAP") return segmentation.add_labels(frame.image, frame.pixels);
  require_data(type == "BINARY" || type == "FRACTIONAL", "its SegmentationType is not supported; save it as BINARY");
  const uint32_t segment = frame.attributes.group(DCM_SegmentIdentificationSequence).whole(DCM_ReferencedSegmentNumber);
  if (type == "BINARY") return segmentation.add_mask(frame.image, frame.pixels, segment);
  segmentation.add_fraction(frame.image, frame.pixels, segment, object.whole(DCM_MaximumFractionalValue));
}

std::vector<Slice> add_map(const std::string &name, const Series &series, roirisk::Measurement &measurement) {
  std::vector<Slice> slices;
  for (const std::string &instance : series.instances)
    read_as("map " + in_quotes(name), instance, [&](Frame &frame) {
      apply_value_mapping(frame);
      frame.image.set_index(slices.size());
      measurement.add(name, frame.image, frame.pixels);
      const Attributes &object = frame.attributes.object();
      const size_t number = object.has(DCM_PerFrameFunctionalGroupsSequence) ? frame.index + 1 : 0;
      slices.push_back({object.ascii(DCM_SOPClassUID), object.ascii(DCM_SOPInstanceUID), number});
    });
  return slices;
}

}  // namespace

MeasuredStudy measure(const Settings &settings, const Sources &sources) {
  roirisk::Segmentation segmentation;
  std::map<uint32_t, std::string> unused = describe_segments(sources.segmentation.tags, segmentation);
  read_as("the segmentation", sources.segmentation.id, [&](Frame &frame) { add_masks(frame, segmentation); });

  const roirisk_selection selection = ROIRISK_SELECT_ALLOW_ABSENT | (settings.split ? ROIRISK_SELECT_SPLIT : 0);
  roirisk::Measurement measurement(segmentation, settings.segments, selection, settings.min_volume_mm3);
  std::vector<std::vector<Slice>> slices;
  for (size_t map = 0; map < settings.maps.size(); map++)
    slices.push_back(add_map(settings.maps[map].first, sources.maps[map], measurement));
  roirisk::Measured rois = measurement.finish();

  std::vector<std::string> notes = rois.notes();
  for (const uint32_t segment : rois.segments()) unused.erase(segment);
  for (const auto &[number, label] : unused)
    notes.push_back("segment " + std::to_string(number) + " " + in_quotes(label) + " was not scored");
  if (rois.roi_count() == 0) notes.push_back("there is no candidate to score");
  return {std::move(rois), std::move(slices), std::move(notes)};
}

}  // namespace plugin
