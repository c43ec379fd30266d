// Each test is given one model, of any method.
#ifndef ROIRISK_TEST_PROMISES_H
#define ROIRISK_TEST_PROMISES_H

#include <math.h>

#include "../support/support.h"

typedef struct {
  const char *name;
  void (*run)(subject *);
} test;

#define TEST(function) {#function, function}

// Each list ends with a NULL name.
extern const test argument_tests[], model_file_tests[], result_tests[], guest_tests[], imaging_tests[], study_tests[];

void survives_a_comma_locale(subject *s);
void survives_a_panic(subject *s);

#endif
