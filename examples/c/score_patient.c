// Scores one patient off the main thread, as a viewer would. Usage: score_patient MODEL
#include <pthread.h>
#include <roirisk.h>
#include <stdatomic.h>
#include <stdio.h>

#include "nodules.h"

typedef struct {
  const roirisk_model *model;
  atomic_bool cancel;  // A viewer's Cancel button sets this.
  atomic_int percent;  // Its progress bar reads this.
  roirisk_result *result;
  roirisk_error *error;
} scoring_job;

static int32_t on_progress(void *user, double done) {
  scoring_job *job = user;
  job->percent = (int)(100 * done);
  return job->cancel ? ROIRISK_CANCEL : ROIRISK_CONTINUE;
}

// A status is 0 on success, so each chain of calls stops at its first failure, and `error` then says why.
static void *score(void *argument) {
  scoring_job *job = argument;
  roirisk_error **error = &job->error;
  roirisk_scorer *scorer = NULL;  // A viewer keeps one for each worker, and reuses it.
  roirisk_patient *patient = NULL;

  if (!roirisk_scorer_new(job->model, column_names, COLUMN_COUNT, &scorer, error) &&
      !roirisk_scorer_set_progress(scorer, on_progress, job, error) && !roirisk_patient_new(&patient, error) &&
      !roirisk_patient_set_rois(patient, NODULE_COUNT, COLUMN_COUNT, nodule_features, nodule_xyz_mm, error))
    roirisk_score_patient(scorer, patient, &job->result, error);

  roirisk_patient_free(patient);
  roirisk_scorer_free(scorer);
  return NULL;
}

static void show(const roirisk_result *result, roirisk_error **error) {
  int32_t labels[NODULE_COUNT];
  double risks[NODULE_COUNT], any_positive;
  roirisk_flags flags[NODULE_COUNT];
  if (roirisk_result_labels(result, labels, NODULE_COUNT, error) ||
      roirisk_result_risks(result, risks, NODULE_COUNT, error) ||
      roirisk_result_flags(result, flags, NODULE_COUNT, error) ||
      roirisk_result_any_positive(result, &any_positive, error))
    return;

  for (size_t roi = 0; roi < NODULE_COUNT; roi++) {
    if (labels[roi] == ROIRISK_LABEL_NONE)
      printf("%s  not scored", nodule_names[roi]);
    else
      printf("%s  label %d  risk %.3f", nodule_names[roi], (int)labels[roi], risks[roi]);
    printf("  flags:%s", flags[roi] ? "" : " none");
    for (roirisk_flags bit = 1; bit; bit <<= 1)
      if (flags[roi] & bit) printf(" %s", roirisk_flag_name(bit));
    printf("\n");
  }
  printf("chance that any is positive: %.3f\n", any_positive);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: score_patient MODEL\n");
    return 2;
  }
  if (roirisk_abi_version() < ROIRISK_ABI_VERSION) {
    fprintf(stderr, "an older roirisk library was loaded; check the search path\n");
    return 1;
  }

  roirisk_model *model;
  scoring_job job = {0};
  if (roirisk_model_load_file(argv[1], &model, &job.error) == ROIRISK_OK) {
    job.model = model;
    pthread_t worker;
    if (pthread_create(&worker, NULL, score, &job) == 0)
      pthread_join(worker, NULL);  // A viewer goes on drawing, and joins when the worker is done.
    else
      score(&job);
  }
  if (job.result) show(job.result, &job.error);

  const int failed = job.error != NULL;
  if (failed) fprintf(stderr, "roirisk: %s\n", roirisk_error_message(job.error));
  roirisk_error_free(job.error);
  roirisk_result_free(job.result);
  roirisk_model_free(model);
  return failed;
}
