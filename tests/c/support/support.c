#include "support.h"

void check_status(roirisk_status status, roirisk_error *error, roirisk_status expected, const char *words,
                  const char *call, const char *file, int line) {
  CHECK(error != STALE && (error == NULL) == (status == ROIRISK_OK));
  const char *message = error ? roirisk_error_message(error) : "";
  if (status != expected || !strstr(message, words)) {
    fprintf(stderr, "%s:%d: %s\n  gave %d \"%s\"\n  not %d \"...%s...\"\n", file, line, call, (int)status, message,
            (int)expected, words);
    exit(1);
  }
  CHECK(!error || roirisk_error_status(error) == status);
  roirisk_error_free(error);
}

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  CHECK(memory);
  return memory;
}

uint8_t *read_file(const char *path, size_t *len) {
  FILE *file = fopen(path, "rb");
  CHECK(file && fseek(file, 0, SEEK_END) == 0);
  *len = (size_t)ftell(file);
  rewind(file);
  uint8_t *bytes = allocate(*len, 1);
  CHECK(fread(bytes, 1, *len, file) == *len && fclose(file) == 0);
  return bytes;
}

uint64_t card_integer(const subject *s, roirisk_integer_field field) {
  uint64_t value;
  OK(roirisk_card_integer(s->model, field, 0, &value, &error));
  return value;
}

const char *card_text(const subject *s, roirisk_text_field field) {
  const char *text;
  OK(roirisk_card_text(s->model, field, 0, &text, &error));
  return text;
}

roirisk_scorer *new_scorer(const subject *s) {
  roirisk_scorer *scorer;
  OK(roirisk_scorer_new(s->model, s->columns, s->column_count, &scorer, &error));
  return scorer;
}

subject subject_open(const char *path) {
  subject s = {.path = path};
  OK(roirisk_model_load_file(path, &s.model, &error));
  s.column_count = card_integer(&s, ROIRISK_CARD_FEATURE_COUNT);
  s.columns = allocate(s.column_count, sizeof *s.columns);
  for (size_t f = 0; f < s.column_count; f++)
    OK(roirisk_card_text(s.model, ROIRISK_CARD_FEATURE_NAME, f, &s.columns[f], &error));
  s.scorer = new_scorer(&s);
  return s;
}

void subject_close(subject *s) {
  roirisk_scorer_free(s->scorer);
  roirisk_model_free(s->model);
  free(s->columns);
}

// The same sequence on every platform, unlike rand().
static double uniform(uint32_t *state) {
  *state = *state * 1664525u + 1013904223u;
  return (*state >> 8) / 16777216.0;
}

exam exam_simulate(const subject *s, size_t roi_count, uint32_t seed) {
  exam e = {.roi_count = roi_count,
            .column_count = s->column_count,
            .features = allocate(roi_count * s->column_count, sizeof(double)),
            .xyz_mm = allocate(roi_count * 3, sizeof(double)),
            .risks = allocate(roi_count, sizeof(double)),
            .labels = allocate(roi_count, sizeof(int32_t))};
  for (size_t f = 0; f < s->column_count; f++) {
    double lowest, median, highest;
    OK(roirisk_card_number(s->model, ROIRISK_CARD_FEATURE_LOWEST, f, &lowest, &error));
    OK(roirisk_card_number(s->model, ROIRISK_CARD_FEATURE_MEDIAN, f, &median, &error));
    OK(roirisk_card_number(s->model, ROIRISK_CARD_FEATURE_HIGHEST, f, &highest, &error));
    // Near the median, where risks are far from 0 and 1 and so show any disturbance.
    const double spread = median - lowest < highest - median ? median - lowest : highest - median;
    for (size_t j = 0; j < roi_count; j++)
      e.features[j * s->column_count + f] = median + spread * 0.6 * (uniform(&seed) - 0.5);
  }
  // In one plane, which every kernel accepts.
  for (size_t j = 0; j < roi_count; j++)
    for (size_t axis = 0; axis < 2; axis++) e.xyz_mm[3 * j + axis] = 100 * uniform(&seed);
  return e;
}

void exam_score(exam *e, roirisk_scorer *scorer) {
  OK(roirisk_score(scorer, e->roi_count, e->features, e->xyz_mm, e->labels, e->risks, &error));
}

bool exam_answers_match(const exam *a, const exam *b) {
  return a->roi_count == b->roi_count && !memcmp(a->risks, b->risks, a->roi_count * sizeof *a->risks) &&
         !memcmp(a->labels, b->labels, a->roi_count * sizeof *a->labels);
}

roirisk_patient *exam_as_patient(const exam *e) {
  roirisk_patient *patient;
  OK(roirisk_patient_new(&patient, &error));
  OK(roirisk_patient_set_rois(patient, e->roi_count, e->column_count, e->features, e->xyz_mm, &error));
  return patient;
}

void exam_free(exam *e) {
  free(e->features);
  free(e->xyz_mm);
  free(e->risks);
  free(e->labels);
}

roirisk_status watched_work(subject *s, double values[WATCHED_ROIS]) {
  exam e = exam_simulate(s, WATCHED_ROIS, 1);
  roirisk_patient *patient = exam_as_patient(&e);
  const roirisk_status status = roirisk_biopsy_values(s->scorer, patient, values, WATCHED_ROIS, NULL);
  roirisk_patient_free(patient);
  exam_free(&e);
  return status;
}
