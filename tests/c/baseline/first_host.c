// A host from the first release, built against the header beside it. Neither is ever edited.
// It prints each model's risk for one ROI at the training medians.
#include <stdio.h>

#include "roirisk.h"

int main(int argc, char **argv) {
  if (roirisk_abi_version() < ROIRISK_ABI_VERSION) return 1;
  for (int m = 1; m < argc; m++) {
    roirisk_model *model;
    roirisk_scorer *scorer;
    roirisk_patient *patient;
    roirisk_result *result;
    uint64_t count;
    const char *columns[64];
    double features[64], xyz_mm[3] = {0}, short_way, full_way;
    int32_t label;
    if (roirisk_model_load_file(argv[m], &model, NULL)) return 2;
    if (roirisk_card_integer(model, ROIRISK_CARD_FEATURE_COUNT, 0, &count, NULL) || count > 64) return 3;
    for (size_t f = 0; f < count; f++)
      if (roirisk_card_text(model, ROIRISK_CARD_FEATURE_NAME, f, &columns[f], NULL) ||
          roirisk_card_number(model, ROIRISK_CARD_FEATURE_MEDIAN, f, &features[f], NULL))
        return 4;
    if (roirisk_scorer_new(model, columns, count, &scorer, NULL) ||
        roirisk_score(scorer, 1, features, xyz_mm, &label, &short_way, NULL) || roirisk_patient_new(&patient, NULL) ||
        roirisk_patient_set_rois(patient, 1, count, features, xyz_mm, NULL) ||
        roirisk_score_patient(scorer, patient, &result, NULL) || roirisk_result_risks(result, &full_way, 1, NULL))
      return 5;
    printf("%.9f %.9f\n", short_way, full_way);
    roirisk_result_free(result);
    roirisk_patient_free(patient);
    roirisk_scorer_free(scorer);
    roirisk_model_free(model);
  }
  return 0;
}
