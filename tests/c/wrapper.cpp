// What roirisk.hpp adds to the C interface: ownership, exceptions and checked sizes. Usage: wrapper MODEL
#include <array>
#include <cmath>
#include <roirisk.hpp>

#include "support/check.h"

namespace {

template <class... Owners>
constexpr bool move_only = ((!std::is_copy_constructible_v<Owners> && !std::is_copy_assignable_v<Owners> &&
                             std::is_nothrow_move_constructible_v<Owners> &&
                             std::is_nothrow_move_assignable_v<Owners>)&&...);

using namespace roirisk;
static_assert(
    move_only<Model, Scorer, Patient, Result, Explanation, Image, Segmentation, Measurement, Measured, Connectivity>);
static_assert(move_only<Dicom, Report>);

// Which of text, integer and number can read a field, as bits from the lowest.
template <class Field>
constexpr int readers(Field) {
  const auto text = [](auto field) -> decltype(Model().text(field)) { return {}; };
  const auto integer = [](auto field) -> decltype(Model().integer(field)) { return {}; };
  const auto number = [](auto field) -> decltype(Model().number(field)) { return {}; };
  return std::is_invocable_v<decltype(text), Field> + 2 * std::is_invocable_v<decltype(integer), Field> +
         4 * std::is_invocable_v<decltype(number), Field>;
}
static_assert(readers(ROIRISK_CARD_NAME) == 1 && readers(ROIRISK_CARD_MAP_COUNT) == 2);
static_assert(readers(ROIRISK_CARD_ALPHA) == 4 && readers(roirisk_text_field{ROIRISK_CARD_NAME}) == 7);

template <class Exception = Error, class Action>
Exception thrown_by(Action action) {
  try {
    action();
  } catch (const Exception &exception) {
    return exception;
  }
  CHECK(!"an exception");
}

bool near(double a, double b) { return std::abs(a - b) < 1e-9; }

// Simulated ROIs near the training medians.
std::vector<double> features_of(const Model &model, size_t rois) {
  std::vector<double> features;
  for (size_t roi = 0; roi < rois; roi++)
    for (size_t f = 0; f < model.integer(ROIRISK_CARD_FEATURE_COUNT); f++) {
      const double median = model.number(ROIRISK_CARD_FEATURE_MEDIAN, f);
      features.push_back(median +
                         0.1 * (median - model.number(ROIRISK_CARD_FEATURE_LOWEST, f)) * std::sin(7.0 * roi + f));
    }
  return features;
}

void scoring(const Model &model) {
  const auto columns = model.feature_names();
  auto features = features_of(model, 3);
  Scorer scorer(model, columns);
  scorer.set_alpha(0.7);
  scorer.set_prevalence(0.4);
  scorer.set_seed(9);
  scorer.set_engine(ROIRISK_ENGINE_EXACT);
  std::vector<int32_t> labels(3);
  std::array<double, 3> risks;
  scorer.score(features, {}, labels, risks);

  const Patient patient(columns.size(), features);
  const Result result = scorer.score(patient);
  CHECK(result.labels() == labels && near(result.risks()[2], risks[2]) && result.risk_errors()[2] == 0);
  CHECK(near(result.expected_losses()[2], std::min(0.7 * risks[2], 0.3 * (1 - risks[2]))));
  CHECK(near(result.any_positive(), 1 - result.count_distribution()[0]) && result.most_probable_labels().size() == 3);
  CHECK(result.alpha() == 0.7 && result.prevalence() == 0.4 && result.seed() == 9 && !result.suspect_feature());
  CHECK(result.model_fingerprint() == model.text(ROIRISK_CARD_FINGERPRINT));
  CHECK(result.library_version() == roirisk_version() && result.engine() == ROIRISK_ENGINE_EXACT);
  CHECK(scorer.biopsy_values(patient)[1] == scorer.biopsy_value(patient, 1));
  CHECK(scorer.score(Patient(columns.size(), {})).roi_count() == 0);
  CHECK((flag_names(ROIRISK_FLAG_OUTLIER | ROIRISK_FLAG_KNOWN) == std::vector<std::string>{"outlier", "known"}));

  const double one_position[3] = {};
  CHECK(thrown_by([&] { scorer.score(features, one_position, labels, risks); }).status() ==
        ROIRISK_ERROR_INVALID_ARGUMENT);
  thrown_by([&] { scorer.score(features, {}, labels, {risks.data(), 2}); });
  thrown_by([&] { Patient(columns.size(), {features.data(), features.size() - 1}); });
  thrown_by([&] { Model::load_file(std::string("a\0b", 3)); });
  features.back() = INFINITY;
  const Error error = thrown_by([&] { scorer.score(features, {}, labels, risks); });
  CHECK(error.status() == ROIRISK_ERROR_INVALID_DATA && error.roi() == 2u && error.feature() == columns.back());
}

void members_start_empty(const char *path) {
  struct {
    Model model;
    Scorer scorer;
    Patient patient;
    Result result;
  } viewer;
  CHECK(!viewer.model && !viewer.scorer && !viewer.patient && !viewer.result);
  thrown_by([&] { viewer.model.feature_names(); });
  thrown_by([&] { viewer.scorer.score(viewer.patient); });
  viewer.model = Model::load_file(path);
  viewer.scorer = Scorer(viewer.model);
  viewer.patient = Patient(viewer.model.feature_names().size(), features_of(viewer.model, 2));
  viewer.result = viewer.scorer.score(viewer.patient);
  CHECK(viewer.model && viewer.result.rois().at(1).risk == viewer.result.risks()[1]);
}

void many_patients(const Model &model) {
  const size_t width = model.feature_names().size(), counts[] = {2, 0, 3};
  const auto doubles = features_of(model, 5);
  std::vector<float> floats(doubles.begin(), doubles.end());
  const std::vector<double> widened(floats.begin(), floats.end());
  std::vector<int32_t> labels(5);
  std::vector<double> risks(5), from_doubles(5);
  Scorer scorer(model);
  scorer.score_many(counts, floats, {}, labels, risks);
  scorer.score_many(counts, View<const double>(widened), {nullptr, 0}, labels, from_doubles);
  const auto last = scorer.score(Patient(width, {&floats[2 * width], 3 * width})).risks();
  CHECK(risks == from_doubles && near(risks[2], last[0]) && near(risks[4], last[2]));
  thrown_by([&] { scorer.score_many({counts, 2}, floats, {}, labels, risks); });
  thrown_by([&] { scorer.score_many(std::vector<size_t>{SIZE_MAX, 6}, floats, {}, labels, risks); });
  floats.back() = INFINITY;
  const Error error = thrown_by([&] { scorer.score_many(counts, floats, {}, labels, risks); });
  CHECK(error.roi() == 4u && std::string(error.what()).rfind("patient 2: ", 0) == 0);
}

void callbacks(const Model &model) {
  const Patient patient(model.feature_names().size(), features_of(model, 5));
  Scorer first(model, model.feature_names());
  first.set_progress([](double) -> Progress { throw std::domain_error("from the callback"); });
  Scorer moved = std::move(first);
  thrown_by<std::domain_error>([&] { moved.biopsy_values(patient); });
  CHECK(thrown_by([&] { first.biopsy_values(patient); }).status() == ROIRISK_ERROR_INVALID_ARGUMENT);
  moved.set_progress([](double) { return Progress::Cancel; });
  CHECK(thrown_by([&] { moved.biopsy_values(patient); }).status() == ROIRISK_ERROR_CANCELLED);
  moved.set_progress(nullptr);
  CHECK(moved.biopsy_values(patient).size() == 5);
}

void measuring() {
  Image mask(ROIRISK_PIXEL_UINT8, 4, 1), map(ROIRISK_PIXEL_INT16, 4, 1);
  for (Image *image : {&mask, &map}) image->set_affine(ROIRISK_SPACE_LPS, {2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 3, 0});
  map.set_strides(6, {-2, 0, 0});
  map.set_rescale(2, 1);
  map.set_index(5);
  const uint8_t labels[] = {1, 1, 0, 2};
  Segmentation segmentation;
  segmentation.add_labels(mask, labels);
  segmentation.add_layer(mask, labels, {{1, 7}});
  segmentation.set_name(7, "lesion");
  Measurement measurement(segmentation, {"1", "lesion"});
  measurement.add("adc", map, std::vector<int16_t>{9, 9, -10, 20});
  const Measured measured = measurement.finish();
  CHECK(measured.names()[1] == "lesion" && measured.segments()[1] == 7 && measured.columns()[1] == "adc_mean");
  CHECK(near(measured.features()[1], 11) && near(measured.xyz_mm()[3], 1) && measured.notes().empty());
  CHECK(measured_flag_names(measured.flags()[0]).at(0) == "duplicate" && measured.outline(0, "adc")->slice == 5);

  Measurement textured(segmentation, {"1"});
  textured.set_radiomics("{setting: {minimumROIDimensions: 1}, featureClass: {firstorder: [Range]}}");
  textured.add("adc", map, std::vector<int16_t>{9, 9, -10, 20});
  CHECK(near(textured.finish().features().back(), 60));

  // Each of these has enough bytes, so only its type can tell.
  const auto is_refused = [&](Pixels pixels) {
    const Error error = thrown_by([&] { Measurement(segmentation).add("adc", map, pixels); });
    return std::string(error.what()).find("another type") != std::string::npos;
  };
  const float floats[1][4] = {};
  const uint16_t words[4] = {};
  CHECK(is_refused(std::vector<float>(4)) && is_refused(std::vector<int32_t>(4)) && is_refused(words));
  CHECK(is_refused(floats) && is_refused({floats[0], sizeof floats}));
  thrown_by([&] { Segmentation().add_labels(mask, std::vector<int16_t>(4)); });
  Measurement(segmentation).add("adc", map, {words, sizeof words});
  Measurement(segmentation).add("adc", map, std::vector<uint8_t>(8));
}

void drawing(const Model &model) {
  Segmentation drawn;
  drawn.add_sphere(1, {5, 5, 5}, 1);
  drawn.add_polygon(2, {{0.5, 0.5, 1}, {3.5, 0.5, 1}, {3.5, 3.5, 1}, {0.5, 3.5, 1}}, 1);
  drawn.add_ellipse(2, {2, 2, 1}, {0.6, 0, 0}, {0, 0.6, 0});
  drawn.add_sphere(3, {5, 5, 5}, 3);
  drawn.set_tracking_uid(1, "1.2.3");
  Image map(ROIRISK_PIXEL_FLOAT32, 10, 10, 10), slice(ROIRISK_PIXEL_UINT8, 10, 10);
  map.set_affine(ROIRISK_SPACE_LPS, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0});
  map.set_unit("HU");
  map.set_padding(-1, -1);
  slice.set_slice({0, 0, 1}, {1, 0, 0, 0, 1, 0}, {1, 1});
  Measurement measurement(drawn);
  measurement.add("ct", map, std::vector<float>(1000, -1));
  const Measured rois = measurement.finish();
  CHECK(rois.features()[0] == 7 && std::isnan(rois.features()[1]) && rois.units()[1] == "HU");
  CHECK(rois.ids()[0] == "1.2.3" && near(rois.inside_mm()[0], 5) && rois.runs(0, map).size() == 5);
  CHECK(rois.edges(1, slice).size() == 2 && rois.edges(1, slice)[1].size() == 5 && rois.edges(0, slice).empty());

  Patient patient(rois);
  const auto names = model.feature_names();
  const auto features = features_of(model, 2);
  for (size_t at = 0; at < features.size(); at++)
    patient.set_value(at / names.size(), names[at % names.size()], features[at]);
  patient.set_extractor_setting("unknown to the model", "1");
  Scorer scorer(model, {names.rbegin(), names.rend()});
  const Result result = scorer.score(patient), plain = Scorer(model).score(Patient(names.size(), features));
  CHECK(near(result.risks()[1], plain.risks()[1]) && near(result.any_positive(), plain.any_positive()));
  CHECK(result.labels()[2] == ROIRISK_LABEL_NONE && std::isnan(scorer.biopsy_values(patient)[2]));
  const RoiResult organ = result.rois()[2];
  CHECK(organ.flags & ROIRISK_FLAG_ENCLOSES && organ.risk_text() == "not scored" && !organ.warnings().empty());
  CHECK(result.notes().at(0).find("encloses") != std::string::npos);

  drawn.set_progress([](double) -> Progress { throw std::domain_error("from the callback"); });
  thrown_by<std::domain_error>([&] { Measurement again(drawn); });
  measurement.set_progress([](double) { return Progress::Cancel; });
  CHECK(thrown_by([&] { measurement.add("mr", map, std::vector<float>(1000)); }).status() == ROIRISK_ERROR_CANCELLED);
}

void studies() {
  Connectivity connectivity({"A", "B", "C"}, ROIRISK_TRANSFORM_PEARSON);
  const double series[] = {1, 2, 3, 4, 1, 3, 2, 4, 5, 5, 5, 5};
  CHECK(near(connectivity.correlate(series, ROIRISK_LAYOUT_ROI_BY_TIME)[0], 0.8));
  CHECK(connectivity.columns()[0] == "r:A~B" && connectivity.notes().size() == 1);
  CHECK(near(plan_forecast(2, 1, 4)[ROIRISK_FORECAST_BHATTACHARYYA_BOUND], 0.5 * std::exp(-0.5)));
  CHECK(plan_per_group(2, 10, 0.02) > plan_per_group(2, 1, 0.02));
  const double pilot[] = {0, 1, 2, 3, 4, 5};
  const int32_t labels[] = {0, 0, 0, 1, 1, 1};
  CHECK(near(plan_pilot(pilot, labels)[ROIRISK_PILOT_OBSERVED_EFFECT_SIZE], 3));
}

}  // namespace

int main(int argc, char **argv) {
  CHECK(argc == 2);
  const Model model = Model::load_file(argv[1]);
  scoring(model);
  members_start_empty(argv[1]);
  many_patients(model);
  callbacks(model);
  measuring();
  drawing(model);
  studies();
}
