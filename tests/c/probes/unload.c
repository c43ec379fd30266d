// Loads, uses and unloads the library again and again. Usage: unload ROUNDS LIBRARY MODEL
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <roirisk.h>

#include "../support/check.h"
#include "heap.h"

#define CALL(function) ((__typeof__(function) *)dlsym(library, #function))

static const char *library_path, *model_path;

static void use(void *library) {
  roirisk_model *model;
  roirisk_scorer *scorer;
  roirisk_error *error;
  uint64_t count;
  const char *columns[64];
  double features[64], xyz_mm[3] = {0}, risk = -1;
  int32_t label;
  CHECK(!CALL(roirisk_model_load_file)(model_path, &model, NULL));
  CHECK(!CALL(roirisk_card_integer)(model, ROIRISK_CARD_FEATURE_COUNT, 0, &count, NULL) && count <= 64);
  for (size_t f = 0; f < count; f++) {
    CHECK(!CALL(roirisk_card_text)(model, ROIRISK_CARD_FEATURE_NAME, f, &columns[f], NULL));
    CHECK(!CALL(roirisk_card_number)(model, ROIRISK_CARD_FEATURE_MEDIAN, f, &features[f], NULL));
  }
  CHECK(!CALL(roirisk_scorer_new)(model, columns, count, &scorer, NULL));
  CHECK(!CALL(roirisk_score)(scorer, 1, features, xyz_mm, &label, &risk, NULL) && risk >= 0);
  CHECK(CALL(roirisk_score)(scorer, 1, NULL, xyz_mm, &label, &risk, &error));
  CALL(roirisk_error_free)(error);
  CALL(roirisk_scorer_free)(scorer);
  CALL(roirisk_model_free)(model);
#ifdef ROIRISK_TEST_PANIC
  roirisk_status roirisk_test_panic(roirisk_error **);
  CHECK(CALL(roirisk_test_panic)(NULL) == ROIRISK_ERROR_INTERNAL);
#endif
}

// The thread ends after the library has gone, which is when a leftover thread-local destructor would crash.
static void *one_round(void *unused) {
  void *library = dlopen(library_path, RTLD_NOW | RTLD_LOCAL);
  CHECK(library);
  use(library);
  CHECK(dlclose(library) == 0 && dlopen(library_path, RTLD_NOW | RTLD_NOLOAD) == NULL);
  return unused;
}

static void run_rounds(size_t count) {
  for (pthread_t thread; count--;)
    CHECK(!pthread_create(&thread, NULL, one_round, NULL) && !pthread_join(thread, NULL));
}

static size_t open_files(void) {
  DIR *folder = opendir("/proc/self/fd");
  size_t count = 0;
  CHECK(folder);
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

int main(int argc, char **argv) {
  CHECK(argc == 4);
  library_path = argv[2];
  model_path = argv[3];
  // The loader and the thread library keep a little after their first use.
  run_rounds(3);
  const size_t files = open_files(), held = heap_bytes_held;
  run_rounds(strtoul(argv[1], NULL, 10));
  CHECK(heap_bytes_held == held && open_files() == files);
  return 0;
}
