// What the C tests share: checks, and simulated patients made from any model's card.
#ifndef ROIRISK_TEST_SUPPORT_H
#define ROIRISK_TEST_SUPPORT_H

#include <roirisk.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

// The calls given to these pass `&error` last.
#define OK(call) \
  do { \
    roirisk_error *error = STALE; \
    const roirisk_status status_ = (call); \
    check_status(status_, error, ROIRISK_OK, "", #call, __FILE__, __LINE__); \
  } while (0)
#define FAILS(expected, words, call) \
  do { \
    roirisk_error *error = STALE; \
    const roirisk_status status_ = (call); \
    check_status(status_, error, expected, words, #call, __FILE__, __LINE__); \
  } while (0)

// What an output handle holds before the call that must overwrite it.
#define STALE ((void *)64)

void check_status(roirisk_status status, roirisk_error *error, roirisk_status expected, const char *words,
                  const char *call, const char *file, int line);

// A model, and a scorer bound to its features in the card's order.
typedef struct {
  const char *path;
  roirisk_model *model;
  roirisk_scorer *scorer;
  size_t column_count;
  const char **columns;
} subject;

subject subject_open(const char *path);
void subject_close(subject *s);
roirisk_scorer *new_scorer(const subject *s);
uint64_t card_integer(const subject *s, roirisk_integer_field field);
const char *card_text(const subject *s, roirisk_text_field field);

// A simulated patient, with room for the answers.
typedef struct {
  size_t roi_count, column_count;
  double *features, *xyz_mm, *risks;
  int32_t *labels;
} exam;

exam exam_simulate(const subject *s, size_t roi_count, uint32_t seed);
void exam_score(exam *e, roirisk_scorer *scorer);
bool exam_answers_match(const exam *a, const exam *b);
roirisk_patient *exam_as_patient(const exam *e);
void exam_free(exam *e);

// Weighs a biopsy of each ROI of one patient: work that reports its progress under every method.
enum { WATCHED_ROIS = 8 };
roirisk_status watched_work(subject *s, double values[WATCHED_ROIS]);

void *allocate(size_t count, size_t size);
uint8_t *read_file(const char *path, size_t *len);

#endif
