// The library works in whatever state its host is in, and leaves that state alone.
#define _GNU_SOURCE
#include <fenv.h>
#include <locale.h>
#include <pthread.h>

#include "promises.h"

// The last size takes `separable` to its approximate engine.
static const size_t sizes[] = {1, 4, 11, 30};

// Patients, and every kind of answer for them. It is made beforehand, so that running it does no arithmetic in C.
typedef struct {
  const subject *subject;
  exam exams[COUNT(sizes)];
  double alone[4], any_positive, biopsy_value, prevalence;
} workload;

static workload workload_new(const subject *s) {
  workload w = {.subject = s};
  for (size_t k = 0; k < COUNT(sizes); k++) w.exams[k] = exam_simulate(s, sizes[k], 1);
  return w;
}

static void *workload_run(void *argument) {
  workload *w = argument;
  // Loading runs the self-test, which is arithmetic too.
  subject reloaded = subject_open(w->subject->path);
  OK(roirisk_card_number(reloaded.model, ROIRISK_CARD_PREVALENCE, 0, &w->prevalence, &error));
  subject_close(&reloaded);

  roirisk_scorer *scorer = new_scorer(w->subject);
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "1.5", roirisk_scorer_set_alpha(scorer, 1.5, &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "NaN", roirisk_scorer_set_alpha(scorer, NAN, &error));
  for (size_t k = 0; k < COUNT(sizes); k++) exam_score(&w->exams[k], scorer);

  roirisk_patient *patient = exam_as_patient(&w->exams[1]);
  roirisk_result *result;
  roirisk_explanation *explanation;
  OK(roirisk_score_patient(scorer, patient, &result, &error));
  OK(roirisk_result_any_positive(result, &w->any_positive, &error));
  OK(roirisk_explain(scorer, patient, &explanation, &error));
  OK(roirisk_explanation_risks_alone(explanation, w->alone, COUNT(w->alone), &error));
  OK(roirisk_biopsy_value(scorer, patient, 0, &w->biopsy_value, &error));
  roirisk_explanation_free(explanation);
  roirisk_result_free(result);
  roirisk_patient_free(patient);
  roirisk_scorer_free(scorer);
  return NULL;
}

static void workload_free(workload *w) {
  for (size_t k = 0; k < COUNT(sizes); k++) exam_free(&w->exams[k]);
}

static void check_same_and_free(workload *got, const workload *want) {
  for (size_t k = 0; k < COUNT(sizes); k++) CHECK(exam_answers_match(&got->exams[k], &want->exams[k]));
  CHECK(!memcmp(got->alone, want->alone, sizeof *got - offsetof(workload, alone)));
  workload_free(got);
}

static workload undisturbed(const subject *s) {
  workload w = workload_new(s);
  workload_run(&w);
  return w;
}

static void eight_threads_on_one_model_agree(subject *s) {
  workload want = undisturbed(s), got[8];
  pthread_t threads[COUNT(got)];
  for (size_t t = 0; t < COUNT(got); t++) got[t] = workload_new(s);
  for (size_t t = 0; t < COUNT(got); t++) CHECK(pthread_create(&threads[t], NULL, workload_run, &got[t]) == 0);
  for (size_t t = 0; t < COUNT(got); t++) {
    CHECK(pthread_join(threads[t], NULL) == 0);
    check_same_and_free(&got[t], &want);
  }
  workload_free(&want);
}

static void *run_with_the_deepest_recursion(void *argument) {
  workload *w = argument;
  workload_run(w);
  exam e = exam_simulate(w->subject, 20, 2);
  exam_score(&e, w->subject->scorer);
  exam_free(&e);
  return NULL;
}

static void a_256_kib_stack_is_enough(subject *s) {
  workload want = undisturbed(s), got = workload_new(s);
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, 256 * 1024) == 0);
  CHECK(pthread_create(&thread, &attributes, run_with_the_deepest_recursion, &got) == 0);
  CHECK(pthread_join(thread, NULL) == 0 && pthread_attr_destroy(&attributes) == 0);
  check_same_and_free(&got, &want);
  workload_free(&want);
}

// The registers are used directly: <fenv.h> has no flush-to-zero and no portable way to trap, and MinGW's fesetenv
// leaves traps on.
#if defined(__x86_64__)
static uint64_t mode_and_flags(void) {
  uint16_t control, status;
  __asm__ volatile("fnstcw %0; fnstsw %1" : "=m"(control), "=m"(status));
  return __builtin_ia32_stmxcsr() | (uint64_t)control << 32 | (uint64_t)(status & 0x3f) << 48;
}

static void set_mode(uint64_t mode) {
  const uint16_t control = (uint16_t)(mode >> 32);
  __asm__ volatile("fnclex; fldcw %0" : : "m"(control));
  __builtin_ia32_ldmxcsr((uint32_t)mode);
}

static void trap_everything(void) { set_mode(mode_and_flags() & ~(UINT64_C(0x3f) << 32 | 0x1fbf)); }
static void flush_to_zero(void) { set_mode(mode_and_flags() | 0x8040); }
#else
static uint64_t mode_and_flags(void) {
  uint64_t control, status;
  __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(status));
  return status << 32 | control;
}

static void set_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode & UINT32_MAX)); }
static void trap_everything(void) { set_mode(mode_and_flags() | 0x9f00); }
static void flush_to_zero(void) { set_mode(mode_and_flags() | 1 << 24); }
#endif

static void round_up(void) { CHECK(fesetround(FE_UPWARD) == 0); }
static void round_down(void) { CHECK(fesetround(FE_DOWNWARD) == 0); }
static void round_toward_zero(void) { CHECK(fesetround(FE_TOWARDZERO) == 0); }
static void clear_the_flags(void) { CHECK(feclearexcept(FE_ALL_EXCEPT) == 0); }
static void raise_a_flag(void) { CHECK(feraiseexcept(FE_DIVBYZERO) == 0); }

static void any_floating_point_mode_gives_the_same_and_is_kept(subject *s) {
  void (*const changes[])(void) = {trap_everything,   flush_to_zero,   round_up,    round_down,
                                   round_toward_zero, clear_the_flags, raise_a_flag};
  workload want = undisturbed(s);
  for (size_t c = 0; c < COUNT(changes); c++) {
    workload got = workload_new(s);
    const uint64_t usual = mode_and_flags();
    changes[c]();
    const uint64_t before = mode_and_flags();
    workload_run(&got);
    const uint64_t after = mode_and_flags();
    set_mode(usual);
    CHECK(after == before);
    check_same_and_free(&got, &want);
  }
  workload_free(&want);
}

static int32_t change_the_rounding(void *calls, double done) {
  (void)done;
  ++*(size_t *)calls;
  round_up();
  return ROIRISK_CONTINUE;
}

static void a_callback_cannot_disturb_the_arithmetic(subject *s) {
  double want[WATCHED_ROIS], got[WATCHED_ROIS];
  size_t calls = 0;
  CHECK(watched_work(s, want) == ROIRISK_OK);
  OK(roirisk_scorer_set_progress(s->scorer, change_the_rounding, &calls, &error));
  CHECK(watched_work(s, got) == ROIRISK_OK && fesetround(FE_TONEAREST) == 0);
  CHECK(calls > 0 && !memcmp(got, want, sizeof got));
}

// On Linux, the environment must name a locale whose decimal mark is a comma.
void survives_a_comma_locale(subject *s) {
  workload want = undisturbed(s), got = workload_new(s);
#ifdef _WIN32
  CHECK(setlocale(LC_ALL, "German"));
#else
  CHECK(setlocale(LC_ALL, ""));
#endif
  CHECK(!strcmp(localeconv()->decimal_point, ","));
  workload_run(&got);
  CHECK(!strcmp(localeconv()->decimal_point, ",") && setlocale(LC_ALL, "C"));
  check_same_and_free(&got, &want);
  workload_free(&want);
}

#ifdef ROIRISK_TEST_PANIC
roirisk_status roirisk_test_panic(roirisk_error **error);

void survives_a_panic(subject *s) {
  workload want = undisturbed(s), got = workload_new(s);
  round_up();
  const uint64_t before = mode_and_flags();
  FAILS(ROIRISK_ERROR_INTERNAL, "a forced panic", roirisk_test_panic(&error));
  CHECK(roirisk_test_panic(NULL) == ROIRISK_ERROR_INTERNAL);
  CHECK(mode_and_flags() == before && fesetround(FE_TONEAREST) == 0);
  workload_run(&got);
  check_same_and_free(&got, &want);
  workload_free(&want);
}
#endif

const test guest_tests[] = {
    TEST(eight_threads_on_one_model_agree),
    TEST(a_256_kib_stack_is_enough),
    TEST(any_floating_point_mode_gives_the_same_and_is_kept),
    TEST(a_callback_cannot_disturb_the_arithmetic),
    {0},
};
