// Scores one subject from ROI time series. Usage: score_subject MODEL ROI... < SERIES
// SERIES has a line for each time point, with a number for each ROI named. The model is one trained on the table of
// `roirisk connectivity --fisher-z`; binding the columns fails on any other.
#include <roirisk.h>
#include <stdio.h>
#include <stdlib.h>

static roirisk_error *error;

static void fail(const char *message) {
  fprintf(stderr, "score_subject: %s\n", message);
  exit(1);
}

static void check(roirisk_status status) {
  if (status != ROIRISK_OK) fail(roirisk_error_message(error));
}

static void *resize(void *memory, size_t bytes) {
  if (!(memory = realloc(memory, bytes))) fail("out of memory");
  return memory;
}

static double *read_series(size_t roi_count, size_t *time_points) {
  double *series = NULL, value;
  size_t count = 0, room = 0;
  while (scanf("%lf", &value) == 1) {
    if (count == room) series = resize(series, (room = 2 * room + 1024) * sizeof *series);
    series[count++] = value;
  }
  if (!feof(stdin) || count % roi_count) fail("the series need a number for each ROI at each time point");
  *time_points = count / roi_count;
  return series;
}

int main(int argc, char **argv) {
  if (argc < 4) fail("usage: score_subject MODEL ROI... < SERIES");
  const char *const *rois = (const char *const *)argv + 2;
  const size_t roi_count = (size_t)argc - 2;

  // Once for each atlas: name the pairs of ROIs, and bind them to the model.
  roirisk_model *model;
  roirisk_connectivity *connectivity;
  roirisk_scorer *scorer;
  size_t pair_count;
  check(roirisk_model_load_file(argv[1], &model, &error));
  check(roirisk_connectivity_new(rois, roi_count, NULL, 0, ROIRISK_TRANSFORM_FISHER_Z, &connectivity, &error));
  check(roirisk_connectivity_column_count(connectivity, &pair_count, &error));
  const char **names = resize(NULL, (pair_count + roi_count) * sizeof *names), **notes = names + pair_count;
  check(roirisk_connectivity_columns(connectivity, names, pair_count, &error));
  check(roirisk_scorer_new(model, names, pair_count, &scorer, &error));

  // For each subject, who is a patient with one row.
  size_t time_points, note_count;
  double *series = read_series(roi_count, &time_points), *row = resize(NULL, pair_count * sizeof *row), risk;
  int32_t label;
  check(roirisk_connectivity_correlate(connectivity, time_points, series, ROIRISK_LAYOUT_TIME_BY_ROI, row, pair_count,
                                       &error));
  check(roirisk_connectivity_note_count(connectivity, &note_count, &error));
  check(roirisk_connectivity_notes(connectivity, notes, roi_count, &error));
  for (size_t n = 0; n < note_count; n++) printf("note: %s\n", notes[n]);
  check(roirisk_score(scorer, 1, row, NULL, &label, &risk, &error));
  if (label == ROIRISK_LABEL_NONE)
    printf("not scored\n");
  else
    printf("label %d  risk %.3f\n", (int)label, risk);

  free(row);
  free(series);
  free(names);
  roirisk_scorer_free(scorer);
  roirisk_connectivity_free(connectivity);
  roirisk_model_free(model);
  return 0;
}
