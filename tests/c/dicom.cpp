// From DICOM instances to a report, on the stack that the library promises to fit. Usage: dicom SAMPLES MODEL
#include <pthread.h>

#include <fstream>
#include <iterator>
#include <roirisk.hpp>

#include "support/check.h"

namespace {

using namespace roirisk;

std::string samples, model_path;

std::string sample(const std::string &name) {
  std::ifstream file(samples + "/" + name + ".dcm", std::ios::binary);
  CHECK(file.good());
  return {std::istreambuf_iterator<char>(file), {}};
}

Dicom exam(const std::string &map, const std::string &rois) {
  Dicom dicom;
  dicom.add(sample(rois));
  dicom.add_image("ct", sample(map));
  return dicom;
}

template <class Action>
bool fails(roirisk_status status, const std::string &words, Action action) {
  try {
    action();
  } catch (const Error &error) {
    return error.status() == status && std::string(error.what()).find(words) != std::string::npos;
  }
  return false;
}

void measuring() {
  const Measured rois = exam("native", "seg").measure();
  CHECK(rois.names()[0] == "Läsion" && rois.ids()[1] == "2.25.72" && rois.units()[1] == "HU");
  CHECK(rois.features()[0] == 64 && rois.features()[3] == -419);
  for (const char *map : {"deflated", "rle", "jpeg", "jpeg_ls", "jpeg_2000"})
    CHECK(exam(map, "rtstruct").measure().features() == rois.features());
  CHECK(exam("native", "seg").measure({"node"}).roi_count() == 1);

  Segmentation drawn;
  drawn.add_sphere(1, {5, 5, 2}, 1);
  CHECK(exam("native", "seg").measure(drawn).features()[0] == 10);
}

void refusing() {
  Dicom dicom = exam("native", "seg");
  dicom.set_progress([](double) { return Progress::Cancel; });
  CHECK(fails(ROIRISK_ERROR_CANCELLED, "cancelled", [&] { dicom.measure(); }));
  dicom.set_progress(nullptr);
  dicom.set_volume("ct", 1);
  CHECK(fails(ROIRISK_ERROR_INVALID_DATA, "holds 1 volume", [&] { dicom.measure(); }));
  dicom.set_volume("ct", 0);
  CHECK(dicom.measure().roi_count() == 2);
  // A host that misses this error must not get a measurement without the instance.
  CHECK(roirisk_dicom_add(dicom.get(), "ct", nullptr, 1, nullptr) == ROIRISK_ERROR_INVALID_ARGUMENT);
  CHECK(fails(ROIRISK_ERROR_INVALID_ARGUMENT, "instance", [&] { dicom.measure(); }));

  const std::string whole = sample("jpeg_2000");
  for (size_t length = 0; length < whole.size(); length += 7) {
    Dicom cut;
    cut.add(sample("seg"));
    cut.add_image("ct", whole.substr(0, length));
    CHECK(fails(ROIRISK_ERROR_INVALID_DATA, "map 'ct'", [&] { cut.measure(); }));
  }
}

void reporting() {
  const Model model = Model::load_file(model_path);
  Scorer scorer(model);
  const auto patient_of = [&](const Dicom &dicom) {
    Patient patient(dicom.measure());
    const auto names = model.feature_names();
    for (size_t at = 0; at < 2 * names.size(); at++)
      patient.set_value(at % 2, names[at / 2], model.number(ROIRISK_CARD_FEATURE_MEDIAN, at / 2));
    return patient;
  };
  Dicom dicom = exam("jpeg", "seg");
  const Report first(scorer, patient_of(dicom), "ct", "20240229123000");
  const std::vector<uint8_t> bytes = first.bytes();
  const std::string file(bytes.begin(), bytes.end());
  CHECK(first.is_new() && file.substr(128, 4) == "DICM" && file.find(first.uid()) != file.npos);
  CHECK(first.json().find(model.text(ROIRISK_CARD_FINGERPRINT)) != std::string::npos);
  dicom.add(file);
  CHECK(!Report(scorer, patient_of(dicom)).is_new());
  scorer.set_alpha(0.9);
  CHECK(Report(scorer, patient_of(dicom)).json().find("\"predecessor\":\"" + first.uid()) != std::string::npos);
  CHECK(fails(ROIRISK_ERROR_INVALID_ARGUMENT, "YYYYMMDD", [&] { Report(scorer, patient_of(dicom), "", "noon"); }));
  CHECK(fails(ROIRISK_ERROR_INVALID_ARGUMENT, "DICOM", [&] { Report(scorer, Patient(1, {})); }));
}

void *run(void *) {
  measuring();
  refusing();
  reporting();
  return nullptr;
}

}  // namespace

int main(int argc, char **argv) {
  CHECK(argc == 3);
  samples = argv[1];
  model_path = argv[2];
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, 256 * 1024) == 0);
  CHECK(pthread_create(&thread, &attributes, run, nullptr) == 0 && pthread_join(thread, nullptr) == 0);
}
