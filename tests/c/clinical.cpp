// Categories, intervals and explanations through C++. Usage: clinical MODEL, of the features size, age, zone and side.
// It prints one patient's results, for comparing with Rust's.
#include <cmath>
#include <cstdio>
#include <roirisk.hpp>

#include "support/check.h"

using namespace roirisk;

int main(int argc, char **argv) {
  CHECK(argc == 2);
  const Model model = Model::load_file(argv[1]);
  using Names = std::vector<std::string>;
  CHECK(model.levels(0).empty() && model.levels(2) == (Names{"central", "périphérique"}));
  CHECK(model.levels(3) == (Names{"left", "right"}) && model.level_name(3, level(" LEFT ")) == "left");
  CHECK(!model.level_name(2, level("left")) && std::isnan(level(" ")));
  CHECK(model.integer(ROIRISK_CARD_FEATURE_PER_PATIENT, 1) && !model.integer(ROIRISK_CARD_FEATURE_PER_PATIENT, 2));
  CHECK(model.integer(ROIRISK_CARD_HAS_INTERVALS) && model.agreement().at(0).find("agree") != std::string::npos);

  // As floats, and in another order than the card's.
  Scorer scorer(model, {"side", "zone", "unused", "age", "size"});
  std::vector<float> features;
  for (const char *zone : {"central", "PÉRIPHÉRIQUE", "apex"})
    features.insert(features.end(), {float(level("left")), float(level(zone)), 0, 60, 1.5f});
  Patient patient(5, features);
  patient.set_known_label(0, ROIRISK_LABEL_POSITIVE);
  const Result result = scorer.score(patient);
  const auto rois = result.rois();
  for (const RoiResult &roi : rois)
    std::printf("%.9f %.9f %.9f %u\n", roi.risk, roi.risk_low, roi.risk_high, roi.flags);
  CHECK(rois[0].risk_text() == "100%" && rois[0].interval_text().empty() && rois[0].warnings().empty());
  CHECK(rois[1].interval_text() == risk_text(rois[1].risk_low) + " to " + risk_text(rois[1].risk_high));
  CHECK(rois[2].flags & ROIRISK_FLAG_UNSEEN_LEVEL && rois[2].warnings().back().find("never saw") != std::string::npos);
  CHECK(result.any_positive_text() == "100%");

  const Explanation why = scorer.explain(patient);
  const auto values = why.feature_values(), effects = why.feature_effects();
  CHECK(values[4] == 1.5 && values[5] == 60 && model.level_name(2, values[6]) == "périphérique");
  const double sum = why.baselines()[1] + effects[4] + effects[5] + effects[6] + effects[7] + why.from_others()[1];
  CHECK(std::abs(sum - std::log(rois[1].risk / (1 - rois[1].risk))) < 1e-9 && std::isnan(why.from_others()[0]));

  features[6] = 1;
  try {
    scorer.score(Patient(5, features));
    CHECK(!"a host's own code is refused");
  } catch (const Error &error) {
    CHECK(error.roi() == 1u && error.feature() == "zone");
  }
}
