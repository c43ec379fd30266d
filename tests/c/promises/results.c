// What the full way of scoring gives.
#include <pthread.h>

#include "promises.h"

enum { ROIS = 5 };

typedef struct {
  int32_t labels[ROIS], most_probable[ROIS];
  roirisk_flags flags[ROIS];
  double risks[ROIS], errors[ROIS], losses[ROIS], counts[ROIS + 1], any_positive, alpha, prevalence;
} answers;

static bool near(double a, double b) { return fabs(a - b) < 1e-9; }

static answers read_and_free(roirisk_result *result) {
  answers a;
  size_t count;
  OK(roirisk_result_roi_count(result, &count, &error));
  CHECK(count == ROIS);
  OK(roirisk_result_labels(result, a.labels, ROIS, &error));
  OK(roirisk_result_risks(result, a.risks, ROIS, &error));
  OK(roirisk_result_risk_errors(result, a.errors, ROIS, &error));
  OK(roirisk_result_expected_losses(result, a.losses, ROIS, &error));
  OK(roirisk_result_flags(result, a.flags, ROIS, &error));
  OK(roirisk_result_most_probable_labels(result, a.most_probable, ROIS, &error));
  OK(roirisk_result_count_distribution(result, a.counts, ROIS + 1, &error));
  OK(roirisk_result_any_positive(result, &a.any_positive, &error));
  OK(roirisk_result_alpha(result, &a.alpha, &error));
  OK(roirisk_result_prevalence(result, &a.prevalence, &error));
  roirisk_result_free(result);
  return a;
}

static answers answers_for(subject *s, const roirisk_patient *patient) {
  roirisk_result *result;
  OK(roirisk_score_patient(s->scorer, patient, &result, &error));
  return read_and_free(result);
}

static roirisk_patient *some_patient(const subject *s) {
  exam e = exam_simulate(s, ROIS, 1);
  roirisk_patient *patient = exam_as_patient(&e);
  exam_free(&e);
  return patient;
}

static double total_loss(const answers *a) {
  double total = 0;
  for (size_t j = 0; j < ROIS; j++) total += a->losses[j];
  return total;
}

static void both_ways_agree_and_follow_alpha(subject *s) {
  exam e = exam_simulate(s, ROIS, 1);
  roirisk_patient *patient = exam_as_patient(&e);
  double alpha;
  OK(roirisk_card_number(s->model, ROIRISK_CARD_ALPHA, 0, &alpha, &error));
  for (int round = 0; round < 3; round++) {
    if (round) OK(roirisk_scorer_set_alpha(s->scorer, alpha = round == 1 ? 0.02 : 0.98, &error));
    exam_score(&e, s->scorer);
    const answers a = answers_for(s, patient);
    CHECK(a.alpha == alpha);
    for (size_t j = 0; j < ROIS; j++) {
      CHECK(near(a.risks[j], e.risks[j]) && a.labels[j] == e.labels[j] && a.errors[j] == 0);
      CHECK(a.labels[j] == (a.risks[j] > 1 - alpha));
      CHECK(near(a.losses[j], a.labels[j] ? (1 - alpha) * (1 - a.risks[j]) : alpha * a.risks[j]));
    }
  }
  roirisk_patient_free(patient);
  exam_free(&e);
}

static void the_patients_figures_agree_with_the_risks(subject *s) {
  roirisk_patient *patient = some_patient(s);
  const answers a = answers_for(s, patient);
  double total = 0, mean_count = 0;
  for (size_t k = 0; k <= ROIS; k++) total += a.counts[k], mean_count += k * a.counts[k];
  for (size_t j = 0; j < ROIS; j++) mean_count -= a.risks[j];
  CHECK(near(total, 1) && near(mean_count, 0) && near(a.any_positive, 1 - a.counts[0]));

  // Its probability is the product of each label's risk given those before it; no labelling of 5 ROIs is likelier.
  double best = 0, stated = -1;
  for (unsigned labelling = 0; labelling < 1u << ROIS; labelling++) {
    double probability = 1;
    bool is_stated = true;
    for (size_t j = 0; j < ROIS; j++) OK(roirisk_patient_set_known_label(patient, j, ROIRISK_LABEL_NONE, &error));
    for (size_t j = 0; j < ROIS && probability > 1e-6; j++) {
      const int32_t label = labelling >> j & 1;
      const double risk = answers_for(s, patient).risks[j];
      probability *= label ? risk : 1 - risk;
      is_stated &= label == a.most_probable[j];
      OK(roirisk_patient_set_known_label(patient, j, label, &error));
    }
    if (is_stated) stated = probability;
    if (probability > best) best = probability;
  }
  CHECK(near(stated, best));
  roirisk_patient_free(patient);
}

static void a_biopsy_conditions_the_risks_and_has_its_stated_value(subject *s) {
  roirisk_patient *patient = some_patient(s);
  double value, values[ROIS];
  OK(roirisk_biopsy_values(s->scorer, patient, values, ROIS, &error));
  OK(roirisk_biopsy_value(s->scorer, patient, 2, &value, &error));
  const answers before = answers_for(s, patient);
  OK(roirisk_patient_set_known_label(patient, 2, ROIRISK_LABEL_NEGATIVE, &error));
  const answers benign = answers_for(s, patient);
  OK(roirisk_patient_set_known_label(patient, 2, ROIRISK_LABEL_POSITIVE, &error));
  const answers malignant = answers_for(s, patient);
  const double p = before.risks[2];
  CHECK(values[2] == value && benign.flags[2] & ROIRISK_FLAG_KNOWN && !(before.flags[2] & ROIRISK_FLAG_KNOWN));
  CHECK(benign.risks[2] == 0 && malignant.risks[2] == 1 && malignant.any_positive == 1);
  for (size_t j = 0; j < ROIS; j++) CHECK(near(before.risks[j], p * malignant.risks[j] + (1 - p) * benign.risks[j]));
  CHECK(near(value, total_loss(&before) - p * total_loss(&malignant) - (1 - p) * total_loss(&benign)));
  roirisk_patient_free(patient);
}

static void nothing_leaks_into_the_next_patient(subject *s) {
  exam e = exam_simulate(s, ROIS, 1);
  roirisk_patient *patient = exam_as_patient(&e);
  roirisk_result *result;
  const answers fresh = answers_for(s, patient);
  OK(roirisk_patient_set_known_label(patient, 0, !fresh.labels[0], &error));
  CHECK(answers_for(s, patient).risks[0] != fresh.risks[0]);
  OK(roirisk_patient_set_rois(patient, ROIS, e.column_count, e.features, e.xyz_mm, &error));
  CHECK(!memcmp(answers_for(s, patient).risks, fresh.risks, sizeof fresh.risks));

  // Nor when the host overlooks that the next patient was refused.
  CHECK(roirisk_patient_set_rois(patient, ROIS, e.column_count, NULL, NULL, NULL) != ROIRISK_OK);
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "roirisk_patient_set_rois",
        roirisk_score_patient(s->scorer, patient, &result, &error));
  roirisk_patient_free(patient);
  exam_free(&e);
}

static void missing_values_are_flagged_and_never_look_benign(subject *s) {
  exam e = exam_simulate(s, ROIS, 1);
  for (size_t f = 0; f < e.column_count; f++) e.features[1 * e.column_count + f] = NAN;
  const bool takes_gaps = e.column_count > 1 && !card_integer(s, ROIRISK_CARD_PLAIN);
  if (takes_gaps) e.features[3 * e.column_count] = NAN;
  exam_score(&e, s->scorer);
  roirisk_patient *patient = exam_as_patient(&e);
  const answers a = answers_for(s, patient);
  CHECK(e.labels[1] == ROIRISK_LABEL_NONE && isnan(e.risks[1]));
  CHECK(a.labels[1] == ROIRISK_LABEL_NONE && a.most_probable[1] == ROIRISK_LABEL_NONE);
  CHECK(isnan(a.any_positive) && isnan(a.risks[1]) && isnan(a.losses[1]) && a.flags[1] & ROIRISK_FLAG_UNMEASURED);
  CHECK(a.risks[3] >= 0 && !(a.flags[3] & ROIRISK_FLAG_MISSING_VALUES) == !takes_gaps);
  roirisk_patient_free(patient);
  exam_free(&e);
}

static void an_explanation_gives_each_roi_alone(subject *s) {
  exam e = exam_simulate(s, ROIS, 1);
  roirisk_patient *patient = exam_as_patient(&e);
  roirisk_explanation *explanation;
  size_t rois, features;
  double alone[ROIS], *effects = allocate(ROIS * s->column_count, sizeof(double)), size = 0;
  OK(roirisk_explain(s->scorer, patient, &explanation, &error));
  OK(roirisk_explanation_roi_count(explanation, &rois, &error));
  OK(roirisk_explanation_feature_count(explanation, &features, &error));
  CHECK(rois == ROIS && features == s->column_count);
  OK(roirisk_explanation_risks_alone(explanation, alone, ROIS, &error));
  OK(roirisk_explanation_feature_effects(explanation, effects, rois * features, &error));
  for (size_t j = 0; j < ROIS; j++) {
    OK(roirisk_score(s->scorer, 1, &e.features[j * features], &e.xyz_mm[3 * j], e.labels, e.risks, &error));
    CHECK(near(alone[j], e.risks[0]));
  }
  for (size_t at = 0; at < rois * features; at++) size += fabs(effects[at]);
  CHECK(size > 0 && isfinite(size));
  free(effects);
  roirisk_explanation_free(explanation);
  roirisk_patient_free(patient);
  exam_free(&e);
}

static void a_result_records_what_an_audit_needs(subject *s) {
  roirisk_patient *patient = some_patient(s);
  const answers usual = answers_for(s, patient);
  double prevalence;
  OK(roirisk_card_number(s->model, ROIRISK_CARD_PREVALENCE, 0, &prevalence, &error));
  const bool has_equal_priors =
      card_integer(s, ROIRISK_CARD_PLAIN) && !strcmp(card_text(s, ROIRISK_CARD_METHOD), "lda-bayes");
  CHECK(near(usual.prevalence, has_equal_priors ? 0.5 : prevalence));

  roirisk_result *result;
  const char *version, *fingerprint;
  uint64_t seed;
  roirisk_engine engine;
  OK(roirisk_scorer_set_prevalence(s->scorer, 0.01, &error));
  OK(roirisk_scorer_set_seed(s->scorer, UINT64_MAX, &error));
  OK(roirisk_score_patient(s->scorer, patient, &result, &error));
  OK(roirisk_result_library_version(result, &version, &error));
  OK(roirisk_result_model_fingerprint(result, &fingerprint, &error));
  OK(roirisk_result_seed(result, &seed, &error));
  OK(roirisk_result_engine(result, &engine, &error));
  CHECK(!strcmp(version, roirisk_version()) && !strcmp(fingerprint, card_text(s, ROIRISK_CARD_FINGERPRINT)));
  CHECK(strlen(fingerprint) == 64 && seed == UINT64_MAX && engine == ROIRISK_ENGINE_EXACT);
  const answers rare = read_and_free(result);
  CHECK(rare.prevalence == 0.01 && rare.any_positive < usual.any_positive);

  if (!strcmp(card_text(s, ROIRISK_CARD_METHOD), "separable")) {
    OK(roirisk_scorer_set_engine(s->scorer, ROIRISK_ENGINE_APPROXIMATE, &error));
    OK(roirisk_score_patient(s->scorer, patient, &result, &error));
    OK(roirisk_result_engine(result, &engine, &error));
    CHECK(engine == ROIRISK_ENGINE_APPROXIMATE && fabs(read_and_free(result).risks[0] - rare.risks[0]) < 0.02);
  }
  roirisk_patient_free(patient);
}

static answers read_elsewhere;

static void *read_on_this_thread(void *result) {
  read_elsewhere = read_and_free(result);
  return NULL;
}

static void objects_outlive_those_they_came_from(subject *s) {
  subject doomed = subject_open(s->path);
  roirisk_patient *patient = some_patient(s);
  roirisk_result *result;
  const answers want = answers_for(s, patient);
  roirisk_model_free(doomed.model);
  doomed.model = NULL;
  OK(roirisk_score_patient(doomed.scorer, patient, &result, &error));
  subject_close(&doomed);
  roirisk_patient_free(patient);
  pthread_t reader;
  CHECK(pthread_create(&reader, NULL, read_on_this_thread, result) == 0 && pthread_join(reader, NULL) == 0);
  CHECK(!memcmp(read_elsewhere.risks, want.risks, sizeof want.risks));
}

typedef struct {
  pthread_t thread;
  double done;
  size_t calls, cancel_at;
} watch;

static int32_t watch_progress(void *user, double done) {
  watch *w = user;
  CHECK(pthread_equal(w->thread, pthread_self()) && done >= w->done && done <= 1);
  w->done = done;
  return ++w->calls == w->cancel_at ? ROIRISK_CANCEL : ROIRISK_CONTINUE;
}

static void progress_rises_and_a_cancelled_scorer_recovers(subject *s) {
  double want[WATCHED_ROIS], got[WATCHED_ROIS] = {-1};
  CHECK(watched_work(s, want) == ROIRISK_OK);
  watch w = {.thread = pthread_self(), .cancel_at = 3};
  OK(roirisk_scorer_set_progress(s->scorer, watch_progress, &w, &error));
  CHECK(watched_work(s, got) == ROIRISK_ERROR_CANCELLED && w.calls == 3 && got[0] == -1);

  if (!strcmp(card_text(s, ROIRISK_CARD_METHOD), "separable")) {
    exam e = exam_simulate(s, 200, 1);
    w = (watch){.thread = pthread_self(), .cancel_at = 2};
    FAILS(ROIRISK_ERROR_CANCELLED, "cancel",
          roirisk_score(s->scorer, 200, e.features, e.xyz_mm, e.labels, e.risks, &error));
    exam_free(&e);
  }

  w = (watch){.thread = pthread_self()};
  CHECK(watched_work(s, got) == ROIRISK_OK && w.done > 0.5 && !memcmp(got, want, sizeof got));
  w.calls = 0;
  OK(roirisk_scorer_set_progress(s->scorer, NULL, NULL, &error));
  CHECK(watched_work(s, got) == ROIRISK_OK && w.calls == 0);
}

// Between the usual units and those that are refused lie some that are only suspect.
static void a_suspect_feature_is_named(subject *s) {
  size_t suspects = 0;
  for (size_t f = 0; f < s->column_count; f++)
    for (double factor = 1e-4; factor < 1e3; factor *= 1.3) {
      exam e = exam_simulate(s, ROIS, 1);
      for (size_t j = 0; j < ROIS; j++) e.features[j * e.column_count + f] *= factor;
      roirisk_patient *patient = exam_as_patient(&e);
      roirisk_result *result;
      const roirisk_status status = roirisk_score_patient(s->scorer, patient, &result, NULL);
      CHECK(status == ROIRISK_OK || status == ROIRISK_ERROR_WRONG_UNITS);
      if (result) {
        const char *name;
        OK(roirisk_result_suspect_feature(result, &name, &error));
        const bool is_named = name != NULL;
        suspects += is_named && !strcmp(name, s->columns[f]);
        CHECK(!(read_and_free(result).flags[0] & ROIRISK_FLAG_SUSPECT_UNITS) == !is_named);
      }
      roirisk_patient_free(patient);
      exam_free(&e);
    }
  CHECK(suspects > 0);
}

static void each_flag_has_its_name(subject *s) {
  (void)s;
  CHECK(!strcmp(roirisk_flag_name(ROIRISK_FLAG_MISSING_VALUES), "missing-values"));
  CHECK(!strcmp(roirisk_flag_name(ROIRISK_FLAG_UNMEASURED), "unmeasured"));
  CHECK(!strcmp(roirisk_flag_name(ROIRISK_FLAG_OUTLIER), "outlier"));
  CHECK(!strcmp(roirisk_flag_name(ROIRISK_FLAG_SUSPECT_UNITS), "suspect-units"));
  CHECK(!strcmp(roirisk_flag_name(ROIRISK_FLAG_SUSPECT_DISTANCES), "suspect-distances"));
  CHECK(!strcmp(roirisk_flag_name(ROIRISK_FLAG_MANY_ROIS), "many-rois"));
  CHECK(!strcmp(roirisk_flag_name(ROIRISK_FLAG_UNCERTAIN_LABEL), "uncertain-label"));
  CHECK(!strcmp(roirisk_flag_name(ROIRISK_FLAG_KNOWN), "known"));
  CHECK(!strcmp(roirisk_flag_name(ROIRISK_FLAG_REFUSED), "refused"));
  CHECK(!strcmp(roirisk_flag_name(ROIRISK_FLAG_UNSEEN_LEVEL), "unseen-level"));
  CHECK(!roirisk_flag_name(ROIRISK_FLAG_UNSEEN_LEVEL << 1) && !roirisk_flag_name(0) && !roirisk_flag_name(3));
  const roirisk_flags of_measuring[] = {ROIRISK_FLAG_DUPLICATE, ROIRISK_FLAG_NESTED,     ROIRISK_FLAG_ENCLOSES,
                                        ROIRISK_FLAG_OVERLAPS,  ROIRISK_FLAG_FRACTIONAL, ROIRISK_FLAG_NAN_VOXELS,
                                        ROIRISK_FLAG_TOO_SMALL};
  for (size_t bit = 0; bit < COUNT(of_measuring); bit++)
    CHECK(!strcmp(roirisk_flag_name(of_measuring[bit]), roirisk_measured_flag_name(1u << bit)));
  CHECK(!roirisk_measured_flag_name(1u << COUNT(of_measuring)));
  CHECK(!roirisk_flag_name(ROIRISK_FLAG_NESTED | ROIRISK_FLAG_KNOWN));
}

static void flags_and_risks_have_words(subject *s) {
  (void)s;
  for (roirisk_flags flag = 1; flag; flag <<= 1) CHECK(!roirisk_flag_text(flag) == !roirisk_flag_name(flag));
  CHECK(strstr(roirisk_flag_text(ROIRISK_FLAG_KNOWN), "biopsy") && !roirisk_flag_text(3));
  CHECK(strstr(roirisk_flag_text(ROIRISK_FLAG_TOO_SMALL), "too small"));
  CHECK(!strcmp(roirisk_risk_text(0.374, 0), "37%") && !strcmp(roirisk_risk_text(NAN, 0), "not scored"));
  CHECK(!strcmp(roirisk_risk_text(1, ROIRISK_FLAG_OUTLIER), ">99%"));
  CHECK(!strcmp(roirisk_risk_text(0, ROIRISK_FLAG_KNOWN), "0%"));
}

const test result_tests[] = {
    TEST(each_flag_has_its_name),
    TEST(flags_and_risks_have_words),
    TEST(a_suspect_feature_is_named),
    TEST(both_ways_agree_and_follow_alpha),
    TEST(the_patients_figures_agree_with_the_risks),
    TEST(a_biopsy_conditions_the_risks_and_has_its_stated_value),
    TEST(nothing_leaks_into_the_next_patient),
    TEST(missing_values_are_flagged_and_never_look_benign),
    TEST(an_explanation_gives_each_roi_alone),
    TEST(a_result_records_what_an_audit_needs),
    TEST(objects_outlive_those_they_came_from),
    TEST(progress_rises_and_a_cancelled_scorer_recovers),
    {0},
};
