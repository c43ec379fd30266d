// A model file is whole, or it is refused.
#include "promises.h"

#ifdef _WIN32
#include <wchar.h>
#endif

static void refuse(const uint8_t *bytes, size_t len) {
  roirisk_model *model = STALE;
  const roirisk_status status = roirisk_model_load(bytes, len, &model, NULL);
  CHECK(status == ROIRISK_ERROR_INVALID_MODEL || status == ROIRISK_ERROR_NEWER_FORMAT);
  CHECK(model == NULL);
}

static void every_truncation_is_refused(subject *s) {
  size_t len;
  uint8_t *bytes = read_file(s->path, &len);
  for (size_t kept = 0; kept < len; kept++) {
    // A block of its own, so that a memory checker sees any read past the end.
    uint8_t *cut = memcpy(allocate(kept, 1), bytes, kept);
    refuse(cut, kept);
    free(cut);
  }
  free(bytes);
}

static void every_flipped_bit_is_refused(subject *s) {
  size_t len;
  uint8_t *bytes = read_file(s->path, &len);
  for (size_t bit = 0; bit < 8 * len; bit++) {
    bytes[bit / 8] ^= 1 << bit % 8;
    refuse(bytes, len);
    bytes[bit / 8] ^= 1 << bit % 8;
  }
  free(bytes);
}

static void a_text_mode_copy_and_a_padded_one_are_refused(subject *s) {
  size_t len, copied = 0;
  uint8_t *bytes = read_file(s->path, &len), *copy = allocate(2 * len, 1);
  refuse(memcpy(copy, bytes, len), len + 1);
  for (size_t at = 0; at < len; at++) {
    if (bytes[at] == '\n') copy[copied++] = '\r';
    copy[copied++] = bytes[at];
  }
  refuse(copy, copied);
  free(copy);
  free(bytes);
}

static void a_foreign_or_absent_file_is_refused(subject *s) {
  (void)s;
  roirisk_model *model = STALE;
  const char table[] = "patient,roi,label,diameter_mm,volume_mm3,surface_mm2,subtlety,margin\n1,1,0,3,14,28,2,4\n";
  FAILS(ROIRISK_ERROR_INVALID_MODEL, "model", roirisk_model_load((const uint8_t *)table, sizeof table, &model, &error));
  FAILS(ROIRISK_ERROR_IO, "no-such-model", roirisk_model_load_file("no-such-model", &model, &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "UTF-8", roirisk_model_load_file("mod\xe8le", &model, &error));
  CHECK(model == NULL);
}

// It writes in the working directory.
static void a_path_need_not_be_ascii(subject *s) {
  const char *path = "mod\xc3\xa8le \xe8\x82\xba.model";
#ifdef _WIN32
  const wchar_t *wide_path = L"mod\x00e8le \x80ba.model";
  FILE *file = _wfopen(wide_path, L"wb");
#else
  FILE *file = fopen(path, "wb");
#endif
  size_t len;
  uint8_t *bytes = read_file(s->path, &len);
  CHECK(file && fwrite(bytes, 1, len, file) == len && fclose(file) == 0);
  subject copy = subject_open(path);
  CHECK(!strcmp(card_text(&copy, ROIRISK_CARD_FINGERPRINT), card_text(s, ROIRISK_CARD_FINGERPRINT)));
  // Windows would refuse this if the library had left the file open.
#ifdef _WIN32
  CHECK(_wremove(wide_path) == 0);
#else
  CHECK(remove(path) == 0);
#endif
  subject_close(&copy);
  free(bytes);
}

const test model_file_tests[] = {
    TEST(every_truncation_is_refused),
    TEST(every_flipped_bit_is_refused),
    TEST(a_text_mode_copy_and_a_padded_one_are_refused),
    TEST(a_foreign_or_absent_file_is_refused),
    TEST(a_path_need_not_be_ascii),
    {0},
};
