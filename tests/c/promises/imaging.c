// Measuring ROIs. The expected values are worked out by hand from these voxels.
#include "promises.h"

enum { COLUMNS = 4, ROWS = 3, SLICES = 2, VOXELS = COLUMNS * ROWS * SLICES };
// Columns of the table: the volume, then nine statistics of one map.
enum { VOLUME, MEAN, SD, MIN, MAX = 7, TABLE_WIDTH = 10 };

// clang-format off
static const uint8_t labels[VOXELS] = {0, 1, 1, 0,  0, 1, 1, 0,  0, 0, 0, 0,    0, 0, 0, 0,  0, 0, 0, 0,  2, 0, 0, 2};
static const int16_t values[VOXELS] = {9, 10, 20, 9,  9, 30, 40, 9,  9, 9, 9, 9,    9, 9, 9, 9,  9, 9, 9, 9,  5, 9, 9, 7};
// clang-format on
static const double affine[12] = {2, 0, 0, 100, 0, 3, 0, 200, 0, 0, 5, 300};

static bool near(double a, double b) { return fabs(a - b) < 1e-9; }

static roirisk_image *volume_of(roirisk_pixel_type type) {
  roirisk_image *image;
  OK(roirisk_image_new(type, COLUMNS, ROWS, SLICES, &image, &error));
  OK(roirisk_image_set_affine(image, ROIRISK_SPACE_LPS, affine, &error));
  return image;
}

static roirisk_image *slice_of(roirisk_pixel_type type, size_t k) {
  const double position[] = {100, 200, 300 + 5.0 * k}, orientation[] = {1, 0, 0, 0, 1, 0}, spacing[] = {3, 2};
  roirisk_image *image;
  OK(roirisk_image_new(type, COLUMNS, ROWS, 1, &image, &error));
  OK(roirisk_image_set_slice(image, position, orientation, spacing, 5, 5, &error));
  OK(roirisk_image_set_frame(image, k, &error));
  return image;
}

static roirisk_segmentation *label_map(void) {
  roirisk_segmentation *segmentation;
  roirisk_image *image = volume_of(ROIRISK_PIXEL_UINT8);
  OK(roirisk_image_set_identity(image, "patient A", NULL, &error));
  OK(roirisk_segmentation_new(&segmentation, &error));
  OK(roirisk_segmentation_add_labels(segmentation, image, labels, sizeof labels, &error));
  roirisk_image_free(image);
  return segmentation;
}

// These two free what they are given.
static roirisk_measurement *select_all(roirisk_segmentation *segmentation) {
  roirisk_measurement *measurement;
  OK(roirisk_measurement_new(segmentation, NULL, 0, 0, 0, &measurement, &error));
  roirisk_segmentation_free(segmentation);
  return measurement;
}

static roirisk_measured *finish(roirisk_measurement *measurement) {
  roirisk_measured *measured;
  OK(roirisk_measurement_finish(measurement, &measured, &error));
  roirisk_measurement_free(measurement);
  return measured;
}

static roirisk_measured *measure(roirisk_image *map, const void *pixels, size_t len) {
  roirisk_measurement *measurement = select_all(label_map());
  OK(roirisk_measurement_add(measurement, "adc", map, pixels, len, &error));
  roirisk_image_free(map);
  return finish(measurement);
}

static void check_means_and_free(roirisk_measured *measured, double first, double second) {
  double features[2 * TABLE_WIDTH], xyz_mm[6];
  OK(roirisk_measured_features(measured, features, COUNT(features), &error));
  OK(roirisk_measured_xyz_mm(measured, xyz_mm, COUNT(xyz_mm), &error));
  CHECK(near(features[VOLUME], 120) && near(features[TABLE_WIDTH + VOLUME], 60));
  CHECK(near(features[MEAN], first) && near(features[TABLE_WIDTH + MEAN], second));
  CHECK(near(xyz_mm[0], 103) && near(xyz_mm[1], 201.5) && near(xyz_mm[2], 300) && near(xyz_mm[5], 305));
  roirisk_measured_free(measured);
}

static void a_volume_gives_named_rows_and_outlines(subject *s) {
  (void)s;
  roirisk_image *map = volume_of(ROIRISK_PIXEL_INT16);
  OK(roirisk_image_set_index(map, 70, &error));
  roirisk_measured *measured = measure(map, values, sizeof values);
  size_t rois, columns, points, slice = 99;
  const char *names[TABLE_WIDTH];
  double corners[10];
  OK(roirisk_measured_roi_count(measured, &rois, &error));
  OK(roirisk_measured_column_count(measured, &columns, &error));
  OK(roirisk_measured_columns(measured, names, COUNT(names), &error));
  CHECK(rois == 2 && columns == TABLE_WIDTH && !strcmp(names[VOLUME], "volume_mm3") && !strcmp(names[MAX], "adc_max"));

  OK(roirisk_measured_outline_count(measured, 0, "ADC", &points, &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "10", roirisk_measured_outline(measured, 0, "adc", &slice, corners, 9, &error));
  CHECK(points == 5 && slice == 99);
  OK(roirisk_measured_outline(measured, 0, "adc", &slice, corners, COUNT(corners), &error));
  CHECK(slice == 70);
  for (size_t p = 0; p < points; p++) CHECK(fabs(corners[2 * p] - 2) == 1 && fabs(corners[2 * p + 1] - 1) == 1);
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "t2", roirisk_measured_outline_count(measured, 0, "t2", &points, &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "ROI 2", roirisk_measured_outline_count(measured, 2, "adc", &points, &error));
  check_means_and_free(measured, 25, 6);
}

// Signed types hold negative values, and unsigned ones set their top bit, so that a mix-up of the two shows.
#define CHECK_PIXEL_TYPE(constant, type, offset) \
  do { \
    type pixels[VOXELS]; \
    for (size_t v = 0; v < VOXELS; v++) pixels[v] = (type)(values[v] * step(offset) + (offset)); \
    check_means_and_free(measure(volume_of(constant), pixels, sizeof pixels), 25 * step(offset) + (offset), \
                         6 * step(offset) + (offset)); \
  } while (0)

// Doubles are 2048 apart at 2^63.
static double step(double offset) { return offset > 1e18 ? 4096 : 1; }

static void each_pixel_type_is_read(subject *s) {
  (void)s;
  CHECK_PIXEL_TYPE(ROIRISK_PIXEL_UINT8, uint8_t, 0x1p7);
  CHECK_PIXEL_TYPE(ROIRISK_PIXEL_INT8, int8_t, -50);
  CHECK_PIXEL_TYPE(ROIRISK_PIXEL_UINT16, uint16_t, 0x1p15);
  CHECK_PIXEL_TYPE(ROIRISK_PIXEL_INT16, int16_t, -50);
  CHECK_PIXEL_TYPE(ROIRISK_PIXEL_UINT32, uint32_t, 0x1p31);
  CHECK_PIXEL_TYPE(ROIRISK_PIXEL_INT32, int32_t, -50);
  CHECK_PIXEL_TYPE(ROIRISK_PIXEL_UINT64, uint64_t, 0x1p63);
  CHECK_PIXEL_TYPE(ROIRISK_PIXEL_INT64, int64_t, -50);
  CHECK_PIXEL_TYPE(ROIRISK_PIXEL_FLOAT32, float, 0.5);
  CHECK_PIXEL_TYPE(ROIRISK_PIXEL_FLOAT64, double, 0.1);
}

static void the_description_of_an_image_is_obeyed(subject *s) {
  (void)s;
  int16_t reversed[VOXELS];
  for (size_t v = 0; v < VOXELS; v++) reversed[VOXELS - 1 - v] = values[v] | 0x7000;
  const ptrdiff_t backward[] = {-2, -2 * COLUMNS, -2 * COLUMNS * ROWS};
  const double to_ras[12] = {-2, 0, 0, -100, 0, -3, 0, -200, 0, 0, 5, 300};
  roirisk_image *map = volume_of(ROIRISK_PIXEL_INT16);
  OK(roirisk_image_set_strides(map, sizeof reversed - 2, backward, &error));
  OK(roirisk_image_set_bits_stored(map, 12, &error));
  OK(roirisk_image_set_affine(map, ROIRISK_SPACE_RAS, to_ras, &error));
  OK(roirisk_image_set_rescale(map, 2, -1, &error));
  check_means_and_free(measure(map, reversed, sizeof reversed), 49, 11);

  map = volume_of(ROIRISK_PIXEL_INT16);
  OK(roirisk_image_set_real_world(map, 0.5, 1, 0, 30, &error));
  roirisk_measured *measured = measure(map, values, sizeof values);
  roirisk_measured_flags flags[2];
  OK(roirisk_measured_roi_flags(measured, flags, 2, &error));
  CHECK(flags[0] == ROIRISK_MEASURED_NAN_VOXELS && flags[1] == 0);
  check_means_and_free(measured, 11, 4);
}

static void slices_and_bit_masks_come_in_any_order(subject *s) {
  (void)s;
  roirisk_segmentation *segmentation;
  OK(roirisk_segmentation_new(&segmentation, &error));
  // The second frame starts in the middle of a byte.
  uint8_t bits[VOXELS / 8] = {0};
  for (size_t v = 0; v < VOXELS; v++) bits[v / 8] |= (labels[v] != 0) << v % 8;
  for (uint32_t k = SLICES; k--;) {
    roirisk_image *mask = slice_of(ROIRISK_PIXEL_BIT, k);
    OK(roirisk_segmentation_add_mask(segmentation, mask, bits, sizeof bits, k + 1, &error));
    roirisk_image_free(mask);
  }
  roirisk_measurement *measurement = select_all(segmentation);
  for (size_t k = SLICES; k--;) {
    roirisk_image *map = slice_of(ROIRISK_PIXEL_INT16, k);
    OK(roirisk_image_set_rescale(map, k + 1.0, 0, &error));
    // Freed at once: the library must not come back to it.
    void *pixels = memcpy(allocate(1, sizeof values), values, sizeof values);
    OK(roirisk_measurement_add(measurement, "adc", map, pixels, sizeof values, &error));
    free(pixels);
    roirisk_image_free(map);
  }
  check_means_and_free(finish(measurement), 25, 12);
}

static void segments_are_chosen_split_and_flagged(subject *s) {
  (void)s;
  roirisk_segmentation *segmentation = label_map();
  roirisk_image *mask = volume_of(ROIRISK_PIXEL_UINT8);
  const uint32_t value = 1, copy = 7;
  OK(roirisk_segmentation_add_layer(segmentation, mask, labels, sizeof labels, &value, &copy, 1, &error));
  OK(roirisk_segmentation_add_fraction(segmentation, mask, labels, sizeof labels, 8, 4, &error));
  OK(roirisk_segmentation_set_name(segmentation, 2, "Node", &error));
  OK(roirisk_segmentation_set_name(segmentation, 9, "Empty", &error));
  OK(roirisk_segmentation_add_code(segmentation, 7, "SCT", "4147007", "Mass", &error));
  const char *wanted[] = {"1", "node", "SCT:4147007", "8", "empty", "absent"}, *names[6], *note;
  roirisk_measurement *measurement = STALE;
  FAILS(ROIRISK_ERROR_INVALID_DATA, "absent",
        roirisk_measurement_new(segmentation, wanted, 6, 0, 0, &measurement, &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "ROIRISK_SELECT_",
        roirisk_measurement_new(segmentation, wanted, 5, 8, 0, &measurement, &error));
  CHECK(measurement == NULL);
  const roirisk_selection selection = ROIRISK_SELECT_SPLIT | ROIRISK_SELECT_ALLOW_ABSENT;
  OK(roirisk_measurement_new(segmentation, wanted, 6, selection, 0, &measurement, &error));

  roirisk_measured *measured = finish(measurement);
  uint32_t segments[6], pieces[6], flags[6];
  size_t notes;
  OK(roirisk_measured_segments(measured, segments, 6, &error));
  OK(roirisk_measured_pieces(measured, pieces, 6, &error));
  OK(roirisk_measured_roi_flags(measured, flags, 6, &error));
  OK(roirisk_measured_names(measured, names, 6, &error));
  OK(roirisk_measured_note_count(measured, &notes, &error));
  OK(roirisk_measured_notes(measured, &note, 1, &error));
  CHECK(!memcmp(segments, (uint32_t[]){1, 2, 2, 7, 8, 8}, sizeof segments));
  CHECK(!memcmp(pieces, (uint32_t[]){1, 1, 2, 1, 1, 2}, sizeof pieces));
  CHECK(flags[0] == ROIRISK_MEASURED_DUPLICATE &&
        flags[4] == (ROIRISK_MEASURED_DUPLICATE | ROIRISK_MEASURED_FRACTIONAL));
  CHECK(!strcmp(names[2], "Node#2") && notes == 1 && strstr(note, "segment 9"));
  roirisk_measured_free(measured);
  roirisk_image_free(mask);
  roirisk_segmentation_free(segmentation);
}

static void bad_images_are_refused(subject *s) {
  (void)s;
  const roirisk_status invalid = ROIRISK_ERROR_INVALID_ARGUMENT;
  roirisk_image *map = STALE;
  FAILS(invalid, "ROIRISK_PIXEL_", roirisk_image_new(0, 1, 1, 1, &map, &error));
  FAILS(ROIRISK_ERROR_LIMIT_EXCEEDED, "limit", roirisk_image_new(ROIRISK_PIXEL_INT16, SIZE_MAX, 2, 2, &map, &error));
  CHECK(map == NULL);

  roirisk_measurement *measurement = select_all(label_map());
  OK(roirisk_image_new(ROIRISK_PIXEL_INT16, COLUMNS, ROWS, SLICES, &map, &error));
  FAILS(invalid, "no position", roirisk_measurement_add(measurement, "adc", map, values, sizeof values, &error));
  FAILS(invalid, "ROIRISK_SPACE_", roirisk_image_set_affine(map, 0, affine, &error));
  FAILS(invalid, "one slice", roirisk_image_set_frame(map, 0, &error));
  OK(roirisk_image_set_affine(map, ROIRISK_SPACE_LPS, affine, &error));
  FAILS(ROIRISK_ERROR_INVALID_DATA, "buffer",
        roirisk_measurement_add(measurement, "adc", map, values, sizeof values - 1, &error));
  FAILS(invalid, "`pixels`", roirisk_measurement_add(measurement, "adc", map, NULL, sizeof values, &error));
  roirisk_measured *measured = STALE;
  FAILS(invalid, "no position", roirisk_measurement_finish(measurement, &measured, &error));
  roirisk_measurement_free(measurement);
  measurement = select_all(label_map());
  OK(roirisk_image_set_identity(map, "patient B", NULL, &error));
  FAILS(ROIRISK_ERROR_INVALID_DATA, "another patient",
        roirisk_measurement_add(measurement, "adc", map, values, sizeof values, &error));
  roirisk_measurement_free(measurement);

  // A host that overlooks a refused mask cannot go on to measure the rest.
  roirisk_segmentation *segmentation = label_map();
  FAILS(ROIRISK_ERROR_INVALID_DATA, "buffer", roirisk_segmentation_add_mask(segmentation, map, values, 1, 3, &error));
  FAILS(ROIRISK_ERROR_INVALID_DATA, "buffer",
        roirisk_measurement_new(segmentation, NULL, 0, 0, 0, &measurement, &error));
  roirisk_segmentation_free(segmentation);
  roirisk_image_free(map);
}

static void radiomics_follow_the_statistics(subject *s) {
  (void)s;
  roirisk_image *map = volume_of(ROIRISK_PIXEL_INT16);
  roirisk_measurement *measurement = select_all(label_map());
  OK(roirisk_measurement_set_radiomics(measurement, NULL, &error));
  const char *parameters = "{setting: {binWidth: 10}, featureClass: {glcm: [Contrast]}}";
  OK(roirisk_measurement_set_radiomics(measurement, parameters, &error));
  OK(roirisk_measurement_add(measurement, "adc", map, values, sizeof values, &error));
  roirisk_measured *measured = finish(measurement);
  const char *names[TABLE_WIDTH + 1];
  double features[2 * (TABLE_WIDTH + 1)];
  OK(roirisk_measured_columns(measured, names, COUNT(names), &error));
  OK(roirisk_measured_features(measured, features, COUNT(features), &error));
  // The levels 1 2 / 3 4 differ by 1, 2, 3 and 1 in the four directions. The second ROI lies on one line.
  CHECK(!strcmp(names[TABLE_WIDTH], "adc_original_glcm_Contrast") && near(features[TABLE_WIDTH], 15.0 / 4));
  CHECK(isnan(features[2 * TABLE_WIDTH + 1]));
  roirisk_measured_free(measured);

  measurement = select_all(label_map());
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "gldm_a",
        roirisk_measurement_set_radiomics(measurement, "setting: {gldm_a: 1}", &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "gldm_a",
        roirisk_measurement_add(measurement, "adc", map, values, sizeof values, &error));
  roirisk_measurement_free(measurement);
  roirisk_image_free(map);
}

static void a_phantom_checks_its_arguments(subject *s) {
  roirisk_phantom *phantom;
  roirisk_measured *measured;
  uint16_t one;
  double number;
  OK(roirisk_phantom_new(s->model, &phantom, &error));
  OK(roirisk_phantom_expected(phantom, &measured, &error));
  OK(roirisk_phantom_check(phantom, measured, &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "room", roirisk_phantom_labels(phantom, &one, 1, &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "no map", roirisk_phantom_map(phantom, 999, NULL, 0, &number, &number, &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "NULL", roirisk_phantom_check(phantom, NULL, &error));
  roirisk_measured_free(measured);
  measured = measure(volume_of(ROIRISK_PIXEL_INT16), values, sizeof values);
  FAILS(ROIRISK_ERROR_INVALID_DATA, "3 ROI", roirisk_phantom_check(phantom, measured, &error));
  roirisk_measured_free(measured);
  roirisk_phantom_free(phantom);
}

static void each_flag_has_its_name(subject *s) {
  (void)s;
  CHECK(!strcmp(roirisk_measured_flag_name(ROIRISK_MEASURED_DUPLICATE), "duplicate"));
  CHECK(!strcmp(roirisk_measured_flag_name(ROIRISK_MEASURED_NESTED), "nested"));
  CHECK(!strcmp(roirisk_measured_flag_name(ROIRISK_MEASURED_ENCLOSES), "encloses"));
  CHECK(!strcmp(roirisk_measured_flag_name(ROIRISK_MEASURED_OVERLAPS), "overlaps"));
  CHECK(!strcmp(roirisk_measured_flag_name(ROIRISK_MEASURED_FRACTIONAL), "fractional"));
  CHECK(!strcmp(roirisk_measured_flag_name(ROIRISK_MEASURED_NAN_VOXELS), "nan-voxels"));
  CHECK(!strcmp(roirisk_measured_flag_name(ROIRISK_MEASURED_TOO_SMALL), "too-small"));
  CHECK(!roirisk_measured_flag_name(ROIRISK_MEASURED_TOO_SMALL << 1));
  CHECK(!roirisk_measured_flag_name(0) && !roirisk_measured_flag_name(3));
}

const test imaging_tests[] = {
    TEST(a_volume_gives_named_rows_and_outlines),
    TEST(each_pixel_type_is_read),
    TEST(the_description_of_an_image_is_obeyed),
    TEST(slices_and_bit_masks_come_in_any_order),
    TEST(segments_are_chosen_split_and_flagged),
    TEST(bad_images_are_refused),
    TEST(radiomics_follow_the_statistics),
    TEST(a_phantom_checks_its_arguments),
    TEST(each_flag_has_its_name),
    {0},
};
