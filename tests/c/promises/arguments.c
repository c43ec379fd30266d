// Bad arguments give an error that names them, and leave the outputs alone.
#include "promises.h"

#define INVALID(words, call) FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, words, call)

static void null_is_an_error_except_to_free(subject *s) {
  exam e = exam_simulate(s, 2, 1);
  roirisk_patient *patient = exam_as_patient(&e);
  roirisk_model *model = STALE;
  roirisk_scorer *scorer = STALE;
  roirisk_result *result = STALE;
  roirisk_explanation *explanation = STALE;
  const char *text;
  double value;
  INVALID("`bytes` is NULL", roirisk_model_load(NULL, 100, &model, &error));
  INVALID("`utf8_path` is NULL", roirisk_model_load_file(NULL, &model, &error));
  INVALID("`model` is NULL", roirisk_model_load_file(s->path, NULL, &error));
  INVALID("`model` is NULL", roirisk_card_text(NULL, ROIRISK_CARD_NAME, 0, &text, &error));
  INVALID("`text` is NULL", roirisk_card_text(s->model, ROIRISK_CARD_NAME, 0, NULL, &error));
  INVALID("`model` is NULL", roirisk_scorer_new(NULL, s->columns, s->column_count, &scorer, &error));
  INVALID("`columns` is NULL", roirisk_scorer_new(s->model, NULL, 1, &scorer, &error));
  INVALID("`columns[1]` is NULL", roirisk_scorer_new(s->model, (const char *[]){"a", NULL}, 2, &scorer, &error));
  INVALID("`scorer` is NULL", roirisk_scorer_set_alpha(NULL, 0.5, &error));
  INVALID("`scorer` is NULL", roirisk_score(NULL, 2, e.features, e.xyz_mm, e.labels, e.risks, &error));
  INVALID("`features` is NULL", roirisk_score(s->scorer, 2, NULL, e.xyz_mm, e.labels, e.risks, &error));
  INVALID("`labels` is NULL", roirisk_score(s->scorer, 2, e.features, e.xyz_mm, NULL, e.risks, &error));
  INVALID("`risks` is NULL", roirisk_score(s->scorer, 2, e.features, e.xyz_mm, e.labels, NULL, &error));
  INVALID("`patient` is NULL", roirisk_score_patient(s->scorer, NULL, &result, &error));
  INVALID("`result` is NULL", roirisk_score_patient(s->scorer, patient, NULL, &error));
  INVALID("`patient` is NULL", roirisk_explain(s->scorer, NULL, &explanation, &error));
  INVALID("`value` is NULL", roirisk_biopsy_value(s->scorer, patient, 0, NULL, &error));
  INVALID("`result` is NULL", roirisk_result_any_positive(NULL, &value, &error));
  INVALID("`features` is NULL", roirisk_patient_set_rois(patient, 2, e.column_count, NULL, NULL, &error));
  CHECK(!model && !scorer && !result && !explanation);
  CHECK(roirisk_score(s->scorer, 2, NULL, NULL, NULL, NULL, NULL) == ROIRISK_ERROR_INVALID_ARGUMENT);
  CHECK(*roirisk_error_message(NULL) && roirisk_error_roi(NULL) == -1 && !roirisk_error_feature(NULL));
  roirisk_patient_free(patient);
  exam_free(&e);

  roirisk_error_free(NULL);
  roirisk_model_free(NULL);
  roirisk_scorer_free(NULL);
  roirisk_patient_free(NULL);
  roirisk_result_free(NULL);
  roirisk_explanation_free(NULL);
  roirisk_image_free(NULL);
  roirisk_segmentation_free(NULL);
  roirisk_measurement_free(NULL);
  roirisk_measured_free(NULL);
  roirisk_connectivity_free(NULL);
}

static void a_misaligned_buffer_is_an_error(subject *s) {
  exam e = exam_simulate(s, 2, 1);
  void *odd = (char *)e.features + 1;
  INVALID("aligned", roirisk_score(s->scorer, 1, odd, e.xyz_mm, e.labels, e.risks, &error));
  exam_free(&e);
}

static void settings_are_checked_and_a_refused_one_changes_nothing(subject *s) {
  exam before = exam_simulate(s, 5, 1), after = exam_simulate(s, 5, 1);
  exam_score(&before, s->scorer);
  const double outside[] = {-0.1, 1.1, INFINITY, NAN};
  for (size_t k = 0; k < COUNT(outside); k++) {
    INVALID("", roirisk_scorer_set_alpha(s->scorer, outside[k], &error));
    INVALID("prevalence", roirisk_scorer_set_prevalence(s->scorer, outside[k], &error));
  }
  INVALID("ROIRISK_ENGINE_", roirisk_scorer_set_engine(s->scorer, 3, &error));
  exam_score(&after, s->scorer);
  CHECK(exam_answers_match(&before, &after));
  exam_free(&before);
  exam_free(&after);
}

static void columns_are_bound_by_name(subject *s) {
  // Reversed, after an extra column whose values are never looked at.
  const size_t rois = 3, width = s->column_count + 1;
  exam want = exam_simulate(s, rois, 1), got = exam_simulate(s, rois, 1);
  const char **columns = allocate(width, sizeof *columns);
  free(got.features);
  got.features = allocate(rois * width, sizeof(double));
  for (size_t c = 0; c < width; c++) {
    columns[c] = c ? s->columns[width - 1 - c] : "an extra column";
    for (size_t j = 0; j < rois; j++)
      got.features[j * width + c] = c ? want.features[j * s->column_count + width - 1 - c] : INFINITY;
  }
  roirisk_scorer *scorer;
  OK(roirisk_scorer_new(s->model, columns, width, &scorer, &error));
  exam_score(&want, s->scorer);
  exam_score(&got, scorer);
  CHECK(exam_answers_match(&got, &want));
  roirisk_scorer_free(scorer);

  const roirisk_status mismatch = ROIRISK_ERROR_COLUMN_MISMATCH;
  FAILS(mismatch, s->columns[0], roirisk_scorer_new(s->model, columns, width - 1, &scorer, &error));
  columns[0] = columns[1];
  FAILS(mismatch, columns[1], roirisk_scorer_new(s->model, columns, width, &scorer, &error));
  CHECK(scorer == NULL);

  roirisk_patient *patient;
  roirisk_result *result;
  OK(roirisk_patient_new(&patient, &error));
  OK(roirisk_patient_set_rois(patient, rois, width, got.features, got.xyz_mm, &error));
  FAILS(mismatch, "columns", roirisk_score_patient(s->scorer, patient, &result, &error));
  roirisk_patient_free(patient);
  free(columns);
  exam_free(&want);
  exam_free(&got);
}

static roirisk_error *refusal_of(subject *s, exam *e, const double *xyz_mm, roirisk_status expected) {
  roirisk_error *error;
  for (size_t j = 0; j < e->roi_count; j++) e->risks[j] = e->labels[j] = 7;
  CHECK(roirisk_score(s->scorer, e->roi_count, e->features, xyz_mm, e->labels, e->risks, &error) == expected);
  for (size_t j = 0; j < e->roi_count; j++) CHECK(e->risks[j] == 7 && e->labels[j] == 7);
  return error;
}

static void an_error_names_the_roi_and_the_feature(subject *s) {
  exam e = exam_simulate(s, 3, 1);
  const size_t last = s->column_count - 1;
  e.features[2 * s->column_count + last] = -INFINITY;
  roirisk_error *error = refusal_of(s, &e, e.xyz_mm, ROIRISK_ERROR_INVALID_DATA);
  CHECK(roirisk_error_roi(error) == 2 && !strcmp(roirisk_error_feature(error), s->columns[last]));
  roirisk_error_free(error);
  exam_free(&e);
}

static void other_units_are_refused_on_the_short_way_too(subject *s) {
  exam e = exam_simulate(s, 4, 1);
  for (size_t j = 0; j < e.roi_count; j++) e.features[j * s->column_count] *= 1e6;
  roirisk_error *error = refusal_of(s, &e, e.xyz_mm, ROIRISK_ERROR_WRONG_UNITS);
  CHECK(!strcmp(roirisk_error_feature(error), s->columns[0]) && strstr(roirisk_error_message(error), s->columns[0]));
  roirisk_error_free(error);
  exam_free(&e);
}

static void coordinates_are_needed_when_the_card_says_so(subject *s) {
  exam e = exam_simulate(s, 3, 1);
  if (card_integer(s, ROIRISK_CARD_NEEDS_COORDINATES)) {
    roirisk_error *error = refusal_of(s, &e, NULL, ROIRISK_ERROR_INVALID_DATA);
    CHECK(strstr(roirisk_error_message(error), "coordinates"));
    roirisk_error_free(error);
  } else {
    OK(roirisk_score(s->scorer, 3, e.features, NULL, e.labels, e.risks, &error));
  }
  exam_free(&e);
}

static void no_rois_is_a_patient_too(subject *s) {
  roirisk_patient *patient;
  roirisk_result *result;
  roirisk_explanation *explanation;
  double none, any;
  OK(roirisk_score(s->scorer, 0, NULL, NULL, NULL, NULL, &error));
  OK(roirisk_patient_new(&patient, &error));
  INVALID("roirisk_patient_set_rois", roirisk_score_patient(s->scorer, patient, &result, &error));
  OK(roirisk_patient_set_rois(patient, 0, s->column_count, NULL, NULL, &error));
  OK(roirisk_score_patient(s->scorer, patient, &result, &error));
  OK(roirisk_result_risks(result, NULL, 0, &error));
  OK(roirisk_result_count_distribution(result, &none, 1, &error));
  OK(roirisk_result_any_positive(result, &any, &error));
  CHECK(none == 1 && any != any);
  OK(roirisk_explain(s->scorer, patient, &explanation, &error));
  roirisk_explanation_free(explanation);
  roirisk_result_free(result);
  roirisk_patient_free(patient);
}

static void indices_labels_and_capacities_are_checked(subject *s) {
  exam e = exam_simulate(s, 3, 1);
  roirisk_patient *patient = exam_as_patient(&e);
  roirisk_result *result;
  const char *text;
  uint64_t integer;
  double risks[4] = {7, 7, 7, 7};
  INVALID("ROI 3", roirisk_patient_set_known_label(patient, 3, ROIRISK_LABEL_POSITIVE, &error));
  INVALID("ROIRISK_LABEL_", roirisk_patient_set_known_label(patient, 0, 2, &error));
  INVALID("3", roirisk_biopsy_value(s->scorer, patient, 3, risks, &error));
  INVALID("entry 2", roirisk_card_text(s->model, ROIRISK_CARD_CLASS, 2, &text, &error));
  INVALID("entry 1", roirisk_card_integer(s->model, ROIRISK_CARD_FEATURE_COUNT, 1, &integer, &error));
  INVALID("no text field", roirisk_card_text(s->model, ROIRISK_CARD_ALPHA, 0, &text, &error));
  INVALID("no text field", roirisk_card_text(s->model, 0, 0, &text, &error));
  INVALID("no integer field", roirisk_card_integer(s->model, ROIRISK_CARD_NAME, 0, &integer, &error));
  INVALID("no number field", roirisk_card_number(s->model, ROIRISK_CARD_FEATURE_COUNT, 0, risks, &error));
  OK(roirisk_score_patient(s->scorer, patient, &result, &error));
  INVALID("needs 3", roirisk_result_risks(result, risks, 2, &error));
  CHECK(risks[0] == 7);
  OK(roirisk_result_risks(result, risks, 4, &error));
  CHECK(risks[2] <= 1 && risks[3] == 7);
  roirisk_result_free(result);
  roirisk_patient_free(patient);
  exam_free(&e);
}

typedef struct {
  roirisk_scorer *scorer;
  size_t refusals;
} intruder;

static int32_t use_the_busy_scorer(void *user, double done) {
  intruder *state = user;
  (void)done;
  INVALID("in use", roirisk_score(state->scorer, 0, NULL, NULL, NULL, NULL, &error));
  INVALID("in use", roirisk_scorer_set_progress(state->scorer, NULL, NULL, &error));
  state->refusals++;
  return ROIRISK_CANCEL;
}

static void a_scorer_refuses_a_second_call_during_the_first(subject *s) {
  intruder state = {.scorer = s->scorer};
  double values[WATCHED_ROIS];
  OK(roirisk_scorer_set_progress(s->scorer, use_the_busy_scorer, &state, &error));
  CHECK(watched_work(s, values) == ROIRISK_ERROR_CANCELLED && state.refusals == 1);
}

const test argument_tests[] = {
    TEST(null_is_an_error_except_to_free),
    TEST(a_misaligned_buffer_is_an_error),
    TEST(settings_are_checked_and_a_refused_one_changes_nothing),
    TEST(columns_are_bound_by_name),
    TEST(an_error_names_the_roi_and_the_feature),
    TEST(other_units_are_refused_on_the_short_way_too),
    TEST(coordinates_are_needed_when_the_card_says_so),
    TEST(no_rois_is_a_patient_too),
    TEST(indices_labels_and_capacities_are_checked),
    TEST(a_scorer_refuses_a_second_call_during_the_first),
    {0},
};
