// Usage: promises GROUP[,GROUP...] MODEL...
// It prints nothing unless a test fails, so any other output is the library's.
#include "promises.h"

// For comparing platforms.
static void print_exact_risks(subject *s) {
  OK(roirisk_scorer_set_engine(s->scorer, ROIRISK_ENGINE_EXACT, &error));
  for (uint32_t roi_count = 1; roi_count <= 14; roi_count++) {
    exam e = exam_simulate(s, roi_count, roi_count);
    exam_score(&e, s->scorer);
    for (size_t j = 0; j < roi_count; j++) printf("%.17g\n", e.risks[j]);
    exam_free(&e);
  }
}

// A line for each field, with all its entries. For comparing with Rust's own card.
static void print_card(subject *s) {
  const char *text;
  uint64_t integer;
  double number;
  for (uint32_t field = 0; field < 400; field++) {
    size_t index = 0;
    for (; !roirisk_card_text(s->model, field, index, &text, NULL); index++) printf("%s|", text);
    for (; !roirisk_card_integer(s->model, field, index, &integer, NULL); index++) printf("%.0f|", (double)integer);
    for (; !roirisk_card_number(s->model, field, index, &number, NULL); index++) printf("%.9f|", number);
    if (index) printf("%u\n", (unsigned)field);
  }
}

static const struct {
  const char *name;
  const test *tests;
  bool needs_each_model;
} groups[] = {
    {"arguments", argument_tests, true},
    {"model-file", model_file_tests, true},
    {"results", result_tests, true},
    {"guest", guest_tests, true},
    {"imaging", imaging_tests, false},
    {"study", study_tests, false},
    {"locale", (const test[]){TEST(survives_a_comma_locale), {0}}, true},
#ifdef ROIRISK_TEST_PANIC
    {"panic", (const test[]){TEST(survives_a_panic), {0}}, false},
#endif
    {"print-card", (const test[]){TEST(print_card), {0}}, true},
    {"print-risks", (const test[]){TEST(print_exact_risks), {0}}, true},
};

static const char *running_test, *running_model;

static void name_the_failure(void) {
  if (running_test) fprintf(stderr, "  in %s, with %s\n", running_test, running_model);
}

int main(int argc, char **argv) {
  CHECK(argc >= 3 && atexit(name_the_failure) == 0);
  CHECK(roirisk_abi_version() >= ROIRISK_ABI_VERSION);
  for (char *name = strtok(argv[1], ","); name; name = strtok(NULL, ",")) {
    size_t g = 0;
    while (g < COUNT(groups) && strcmp(groups[g].name, name)) g++;
    CHECK(g < COUNT(groups));
    for (int m = 2; m < (groups[g].needs_each_model ? argc : 3); m++)
      for (const test *t = groups[g].tests; t->name; t++) {
        running_test = t->name;
        running_model = argv[m];
        subject s = subject_open(argv[m]);
        t->run(&s);
        subject_close(&s);
        running_test = NULL;
      }
  }
  return 0;
}
