// A host that knows nothing of its model but the card. It prints what it learns, and what the phantom finds.
#include <iostream>
#include <roirisk.hpp>

#include "support/check.h"

using namespace roirisk;

namespace {

/// With `shift` 1, each map gets the voxels of the next.
Measured measure(const Model &model, const Phantom &phantom, size_t shift, roirisk_pixel_type type) {
  const auto described = [&](roirisk_pixel_type own) {
    Image image(own, phantom.size()[0], phantom.size()[1], phantom.size()[2]);
    image.set_affine(ROIRISK_SPACE_LPS, phantom.affine());
    return image;
  };
  Segmentation segmentation;
  segmentation.add_labels(described(ROIRISK_PIXEL_UINT16), phantom.labels());
  for (uint32_t label : {1, 2, 3}) segmentation.set_name(label, phantom.segment_name(label));
  Measurement measurement(model, segmentation);
  const std::vector<std::string> maps = model.map_names();
  for (size_t at = 0; at < maps.size(); at++) {
    const Phantom::Map map = phantom.map((at + shift) % maps.size());
    Image image = described(type);
    image.set_rescale(map.slope, map.intercept);
    image.set_modality(model.text(ROIRISK_CARD_MAP_MODALITY, at));
    measurement.add(maps[at], image, {static_cast<const void *>(map.stored.data()), 2 * map.stored.size()});
  }
  return measurement.finish();
}

template <class Action>
void print_failure(Action action) {
  try {
    action();
  } catch (const Error &error) {
    std::cout << error.what() << "\n";
  }
}

}  // namespace

int main(int argc, char **argv) {
  CHECK(argc == 2);
  const Model model = Model::load_file(argv[1]);
  for (const auto &list : {model.map_names(), model.segments(), model.supplied_names()})
    for (const std::string &name : list) std::cout << name << "|";
  std::cout << model.text(ROIRISK_CARD_MAP_UNIT, 0) << "|" << model.number(ROIRISK_CARD_SPLIT) << "|"
            << model.number(ROIRISK_CARD_MIN_VOLUME) << "\n";

  const Phantom phantom(model);
  const Measured right = measure(model, phantom, 0, ROIRISK_PIXEL_INT16);
  phantom.check(right);
  CHECK(right.features() == phantom.expected().features() && right.roi_count() == 4 && right.column_count() == 2);
  print_failure([&] { phantom.check(measure(model, phantom, 1, ROIRISK_PIXEL_INT16)); });
  print_failure([&] { Measurement(model, Segmentation(), {}, 0, 7); });
  print_failure([&] { Measurement(model, Segmentation()).set_radiomics(); });

  Scorer scorer(model);
  Patient patient(right);
  print_failure([&] { scorer.score(patient); });
  patient.set_value(ROIRISK_ALL_ROIS, "PSA_max", 4);
  for (double risk : scorer.score(patient).risks()) CHECK(risk > 0 && risk < 1);
}
