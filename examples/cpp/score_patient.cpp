// Scores one patient off the main thread, explains the risks, and weighs a biopsy. Usage: score_patient MODEL
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <future>
#include <roirisk.hpp>

#include "../c/nodules.h"

namespace {

void show(const roirisk::Result &result) {
  const auto labels = result.labels();
  const auto risks = result.risks();
  const auto flags = result.flags();
  for (size_t roi = 0; roi < result.roi_count(); roi++) {
    if (labels[roi] == ROIRISK_LABEL_NONE)
      std::printf("%s  not scored", nodule_names[roi]);
    else
      std::printf("%s  label %d  risk %.3f", nodule_names[roi], labels[roi], risks[roi]);
    std::printf("  flags:%s", flags[roi] ? "" : " none");
    for (const std::string &flag : roirisk::flag_names(flags[roi])) std::printf(" %s", flag.c_str());
    std::printf("\n");
  }
  std::printf("chance that any is positive: %.3f\n", result.any_positive());
}

void show(const roirisk::Explanation &explanation, const std::vector<std::string> &features) {
  const auto alone = explanation.risks_alone();
  const auto effects = explanation.feature_effects();
  for (size_t roi = 0; roi < explanation.roi_count(); roi++) {
    if (std::isnan(alone[roi])) continue;
    const double *row = &effects[roi * features.size()];
    const double *strongest =
        std::max_element(row, row + features.size(), [](double a, double b) { return std::abs(a) < std::abs(b); });
    std::printf("%s  risk alone %.3f, %s most by %s\n", nodule_names[roi], alone[roi],
                *strongest > 0 ? "raised" : "lowered", features[strongest - row].c_str());
  }
}

// A viewer would go on drawing, and collect the answer when the future is ready.
template <class Work>
auto off_the_main_thread(Work work) {
  return std::async(std::launch::async, work).get();
}

}  // namespace

int main(int argc, char **argv) try {
  if (argc != 2) {
    std::fprintf(stderr, "usage: score_patient MODEL\n");
    return 2;
  }
  const auto model = roirisk::Model::load_file(argv[1]);
  std::atomic<bool> cancel{false};  // A viewer's Cancel button sets this.
  std::atomic<double> progress{0};  // Its progress bar reads this.
  roirisk::Scorer scorer(model, {std::begin(column_names), std::end(column_names)});
  scorer.set_progress([&](double done) {
    progress = done;
    return cancel ? roirisk::Progress::Cancel : roirisk::Progress::Continue;
  });

  roirisk::Patient patient(COLUMN_COUNT, nodule_features, nodule_xyz_mm);
  show(off_the_main_thread([&] { return scorer.score(patient); }));

  std::printf("\nWhat the risks rest on:\n");
  show(off_the_main_thread([&] { return scorer.explain(patient); }), model.feature_names());

  const auto values = off_the_main_thread([&] { return scorer.biopsy_values(patient); });
  const size_t roi = std::max_element(values.begin(), values.end()) - values.begin();
  std::printf("\nA biopsy of %s would tell the most. If it came back negative:\n", nodule_names[roi]);
  patient.set_known_label(roi, ROIRISK_LABEL_NEGATIVE);
  show(off_the_main_thread([&] { return scorer.score(patient); }));
} catch (const roirisk::Error &error) {
  std::fprintf(stderr, "roirisk: %s\n", error.what());
  return 1;
}
