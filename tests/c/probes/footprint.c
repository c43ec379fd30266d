// Watches what the library takes from its process. Usage: footprint SCORINGS MODEL...
#define _GNU_SOURCE
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "../support/support.h"
#include "heap.h"

// These stand in for the C library's own.
static void trespass(const char *function) {
  fprintf(stderr, "the library called %s\n", function);
  _Exit(1);
}
char *getenv(const char *name) { return (void)name, trespass("getenv"), NULL; }
char *setlocale(int category, const char *name) { return (void)category, (void)name, trespass("setlocale"), NULL; }
sighandler_t signal(int number, sighandler_t handler) { return (void)number, trespass("signal"), handler; }
int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  return (void)number, (void)action, (void)old, trespass("sigaction"), -1;
}
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
  return (void)thread, (void)attributes, (void)run, (void)argument, trespass("pthread_create"), EAGAIN;
}

static void a_warm_scorer_allocates_nothing(subject *s, size_t scorings) {
  exam exams[] = {exam_simulate(s, 2, 1), exam_simulate(s, 1, 2), exam_simulate(s, 3, 3), exam_simulate(s, 3, 4),
                  exam_simulate(s, 12, 5)};
  for (size_t k = 0; k < COUNT(exams); k++)
    if (k != 3) exam_score(&exams[k], s->scorer);
  const size_t requests = heap_requests;
  for (size_t round = 0; round < scorings; round++) exam_score(&exams[round % 4], s->scorer);
  exam_score(&exams[4], s->scorer);
  CHECK(heap_requests == requests);
  for (size_t k = 0; k < COUNT(exams); k++) exam_free(&exams[k]);
}

static void use_every_object(subject *s) {
  exam e = exam_simulate(s, 4, 1);
  roirisk_patient *patient = exam_as_patient(&e);
  roirisk_result *result;
  roirisk_explanation *explanation;
  double value;
  OK(roirisk_score_patient(s->scorer, patient, &result, &error));
  OK(roirisk_explain(s->scorer, patient, &explanation, &error));
  OK(roirisk_biopsy_value(s->scorer, patient, 0, &value, &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "", roirisk_biopsy_value(s->scorer, patient, 4, &value, &error));
  roirisk_explanation_free(explanation);
  roirisk_result_free(result);
  roirisk_patient_free(patient);
  exam_free(&e);
}

// Any read of `forbidden` ends the process, so a refusal shows that the input was not touched.
static void input_past_a_limit_is_refused_unread(subject *s, void *forbidden) {
  const size_t too_many[] = {card_integer(s, ROIRISK_CARD_MAX_ROIS) + 1, 1u << 30, SIZE_MAX / 8, SIZE_MAX};
  roirisk_patient *patient;
  roirisk_model *model;
  roirisk_scorer *scorer;
  OK(roirisk_patient_new(&patient, &error));
  heap_largest_block = 4096;
  for (size_t k = 0; k < COUNT(too_many); k++) {
    const size_t count = too_many[k];
    const roirisk_status refused = ROIRISK_ERROR_LIMIT_EXCEEDED;
    FAILS(refused, "", roirisk_score(s->scorer, count, forbidden, forbidden, forbidden, forbidden, &error));
    if (k == 0) continue;
    FAILS(refused, "", roirisk_patient_set_rois(patient, count, 1, forbidden, forbidden, &error));
    FAILS(refused, "", roirisk_patient_set_rois(patient, 1, count, forbidden, forbidden, &error));
    FAILS(refused, "", roirisk_scorer_new(s->model, forbidden, count, &scorer, &error));
    FAILS(refused, "", roirisk_model_load(forbidden, count, &model, &error));
  }
  heap_largest_block = SIZE_MAX;
  roirisk_patient_free(patient);
}

static void a_lack_of_memory_is_a_status(subject *s) {
  exam e = exam_simulate(s, card_integer(s, ROIRISK_CARD_MAX_ROIS), 1);
  roirisk_patient *patient;
  OK(roirisk_patient_new(&patient, &error));
  heap_largest_block = 2048;
  FAILS(ROIRISK_ERROR_OUT_OF_MEMORY, "memory",
        roirisk_patient_set_rois(patient, e.roi_count, e.column_count, e.features, e.xyz_mm, &error));
  FAILS(ROIRISK_ERROR_OUT_OF_MEMORY, "memory",
        roirisk_score(s->scorer, e.roi_count, e.features, e.xyz_mm, e.labels, e.risks, &error));
  heap_largest_block = SIZE_MAX;
  use_every_object(s);
  roirisk_patient_free(patient);
  exam_free(&e);
}

int main(int argc, char **argv) {
  CHECK(argc >= 3);
  void *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const struct rlimit cap = {256 << 20, 256 << 20};
  CHECK(forbidden != MAP_FAILED && setrlimit(RLIMIT_AS, &cap) == 0);
  for (int m = 2; m < argc; m++) {
    const size_t held = heap_bytes_held;
    subject s = subject_open(argv[m]);
    CHECK(heap_bytes_held > held);
    a_warm_scorer_allocates_nothing(&s, strtoul(argv[1], NULL, 10));
    use_every_object(&s);
    input_past_a_limit_is_refused_unread(&s, forbidden);
    a_lack_of_memory_is_a_status(&s);
    subject_close(&s);
    CHECK(heap_bytes_held == held);
  }
  return 0;
}
