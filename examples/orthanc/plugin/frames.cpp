#include "frames.hpp"

#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmb.h>

#include <cmath>

#include "failure.hpp"
#include "orthanc.hpp"

namespace plugin {
namespace {

std::unique_ptr<DcmFileFormat> parse_dicom(const std::string &bytes) {
  DcmInputBufferStream stream;
  stream.setBuffer(bytes.data(), bytes.size());
  stream.setEos();
  auto file = std::make_unique<DcmFileFormat>();
  file->transferInit();
  const OFCondition outcome = file->read(stream);
  file->transferEnd();
  require_data(outcome.good(), "it is damaged or cut short; send it again");
  return file;
}

std::unique_ptr<DcmFileFormat> fetch_uncompressed(const std::string &instance) {
  const std::string bytes = orthanc::get("/instances/" + instance + "/file");
  auto file = parse_dicom(bytes);
  const DcmXfer syntax(file->getDataset()->getOriginalXfer());
  require_data(!syntax.isLossy(), "its lossy compression changes the values; send the original");
  require_data(!syntax.isBigEndian() || Attributes(*file->getDataset()).whole(DCM_BitsAllocated) == 16,
               "big-endian pixels are supported only at 16 bits; send it as little-endian");
  return syntax.isEncapsulated() ? parse_dicom(orthanc::decompress(bytes)) : std::move(file);
}

bool is_signed(const Attributes &object) { return object.number(DCM_PixelRepresentation) == 1.0; }

void require_grey_slices(const Attributes &object) {
  // A label map's palette only colours its segments.
  const bool is_grey = object.ascii(DCM_PhotometricInterpretation).rfind("MONOCHROME", 0) == 0 ||
                       object.ascii(DCM_SegmentationType) == "LABELMAP";
  require_data(is_grey && object.whole(DCM_SamplesPerPixel) == 1, "it is no grey image; export the map's values");
  require_data(object.ascii(DCM_ImageType).find("MOSAIC") == std::string::npos,
               "it is a mosaic; export its slices one by one");
}

struct PixelData {
  roirisk_pixel_type type;
  roirisk::Pixels pixels;
  /// For integers.
  std::optional<uint32_t> bits_stored;
};

template <class Value>
roirisk::Pixels read_values(DcmItem &dataset, const DcmTagKey &tag, OFCondition (DcmElement::*get)(Value *&)) {
  DcmElement *element = nullptr;
  Value *values = nullptr;
  require_data(dataset.findAndGetElement(tag, element).good() && (element->*get)(values).good() && values,
               "it has no pixel data; send it again");
  return {values, element->getLength()};
}

PixelData read_pixel_data(DcmItem &dataset) {
  const Attributes object(dataset);
  if (object.has(DCM_FloatPixelData))
    return {ROIRISK_PIXEL_FLOAT32, read_values(dataset, DCM_FloatPixelData, &DcmElement::getFloat32Array), {}};
  if (object.has(DCM_DoubleFloatPixelData))
    return {ROIRISK_PIXEL_FLOAT64, read_values(dataset, DCM_DoubleFloatPixelData, &DcmElement::getFloat64Array), {}};

  const uint32_t allocated = object.whole(DCM_BitsAllocated), stored = object.whole(DCM_BitsStored);
  const std::map<std::pair<uint32_t, bool>, roirisk_pixel_type> types = {
      {{1, false}, ROIRISK_PIXEL_BIT},     {{8, false}, ROIRISK_PIXEL_UINT8}, {{8, true}, ROIRISK_PIXEL_INT8},
      {{16, false}, ROIRISK_PIXEL_UINT16}, {{16, true}, ROIRISK_PIXEL_INT16}, {{32, false}, ROIRISK_PIXEL_UINT32},
      {{32, true}, ROIRISK_PIXEL_INT32}};
  const auto type = types.find({allocated, is_signed(object)});
  require_data(type != types.end(), "its BitsAllocated is not supported; export it with 8, 16 or 32 bits");
  require_data(object.number(DCM_HighBit).value_or(stored - 1.0) == stored - 1.0,
               "its HighBit is not one below its BitsStored, which is not supported; export it again");
  const roirisk::Pixels pixels = allocated == 16 ? read_values(dataset, DCM_PixelData, &DcmElement::getUint16Array)
                                                 : read_values(dataset, DCM_PixelData, &DcmElement::getUint8Array);
  return {type->second, pixels, stored};
}

void place(roirisk::Image &image, const FrameAttributes &frame) {
  const Attributes measures = frame.group(DCM_PixelMeasuresSequence);
  const double object_spacing = frame.object().number(DCM_SpacingBetweenSlices).value_or(0);
  image.set_slice(frame.group(DCM_PlanePositionSequence).numbers<3>(DCM_ImagePositionPatient),
                  frame.group(DCM_PlaneOrientationSequence).numbers<6>(DCM_ImageOrientationPatient),
                  measures.numbers<2>(DCM_PixelSpacing),
                  measures.number(DCM_SpacingBetweenSlices).value_or(object_spacing),
                  measures.number(DCM_SliceThickness).value_or(0));
  // Orthanc never files two Patient IDs under one study.
  image.set_identity("", frame.object().ascii(DCM_FrameOfReferenceUID));
}

void apply_real_world(roirisk::Image &image, const Attributes &mapping, bool has_sign) {
  const auto bound = [&](const DcmTagKey &wide, const DcmTagKey &narrow, double otherwise) {
    return mapping.number(wide).value_or(mapping.number(narrow).value_or(otherwise));
  };
  double first = bound(DCM_DoubleFloatRealWorldValueFirstValueMapped, DCM_RealWorldValueFirstValueMapped, -HUGE_VAL);
  const double last = bound(DCM_DoubleFloatRealWorldValueLastValueMapped, DCM_RealWorldValueLastValueMapped, HUGE_VAL);
  // Implicit VR does not say that a 16-bit bound is signed.
  if (has_sign && first >= 32768 && first < 65536) first -= 65536;
  image.set_real_world(mapping.numbers<1>(DCM_RealWorldValueSlope)[0],
                       mapping.numbers<1>(DCM_RealWorldValueIntercept)[0], first, last);
}

}  // namespace

void for_each_frame(const std::string &instance, const std::function<void(Frame &)> &take) {
  const auto file = fetch_uncompressed(instance);
  const Attributes object(*file->getDataset());
  require_grey_slices(object);
  const PixelData data = read_pixel_data(*file->getDataset());
  const std::vector<Attributes> groups = object.items(DCM_PerFrameFunctionalGroupsSequence);
  const size_t count = object.number(DCM_NumberOfFrames) ? object.whole(DCM_NumberOfFrames) : 1;
  require_data(count == 1 || (count > 1 && count == groups.size()),
               "its frames do not each have a position; export its slices one by one");
  for (size_t index = 0; index < count; index++) {
    Frame frame{{object, groups.empty() ? std::nullopt : std::optional(groups[index])},
                index,
                roirisk::Image(data.type, object.whole(DCM_Columns), object.whole(DCM_Rows)),
                data.pixels};
    frame.image.set_frame(index);
    if (data.bits_stored) frame.image.set_bits_stored(*data.bits_stored);
    place(frame.image, frame.attributes);
    take(frame);
  }
}

void apply_value_mapping(Frame &frame) {
  const FrameAttributes &attributes = frame.attributes;
  require_data(attributes.items(DCM_ModalityLUTSequence).empty() && !attributes.object().has(DCM_DoseGridScaling),
               "a modality lookup table or dose scaling is not supported; save the mapped values as an image");
  const Attributes rescale = attributes.group(DCM_PixelValueTransformationSequence);
  frame.image.set_rescale(rescale.number(DCM_RescaleSlope).value_or(1),
                          rescale.number(DCM_RescaleIntercept).value_or(0));
  const std::vector<Attributes> mappings = attributes.items(DCM_RealWorldValueMappingSequence);
  if (mappings.empty()) return;
  require_data(mappings.size() == 1 && !mappings.front().has(DCM_RealWorldValueLUTData),
               "its real-world value map is a table or one of several; save the mapped values as an image");
  apply_real_world(frame.image, mappings.front(), is_signed(attributes.object()));
}

}  // namespace plugin
