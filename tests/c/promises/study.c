// Connectivity and planning.
#include "promises.h"

static const char *const recorded[] = {"A", "B", "C", "D"};
// B follows A with r = 0.8, C runs against A, and D is flat.
static const double by_roi[4][4] = {{1, 2, 3, 4}, {1, 3, 2, 4}, {8, 6, 4, 2}, {5, 5, 5, 5}};

static bool near(double a, double b, double tolerance) { return fabs(a - b) < tolerance; }

static void correlations_are_named_and_a_flat_series_is_missing(subject *s) {
  (void)s;
  roirisk_connectivity *connectivity;
  const char *columns[6], *note;
  double features[6];
  size_t count;
  OK(roirisk_connectivity_new(recorded, 4, NULL, 0, ROIRISK_TRANSFORM_PEARSON, &connectivity, &error));
  OK(roirisk_connectivity_column_count(connectivity, &count, &error));
  OK(roirisk_connectivity_columns(connectivity, columns, 6, &error));
  CHECK(count == 6 && !strcmp(columns[0], "r:A~B") && !strcmp(columns[5], "r:C~D"));
  OK(roirisk_connectivity_correlate(connectivity, 4, (const double *)by_roi, ROIRISK_LAYOUT_ROI_BY_TIME, features, 6,
                                    &error));
  CHECK(near(features[0], 0.8, 1e-12) && near(features[1], -1, 1e-12) && isnan(features[2]));
  OK(roirisk_connectivity_notes(connectivity, &note, 1, &error));
  CHECK(strstr(note, "\"D\" is flat"));

  // Read the other way, no series is flat, and the last subject's note is gone.
  OK(roirisk_connectivity_correlate(connectivity, 4, (const double *)by_roi, ROIRISK_LAYOUT_TIME_BY_ROI, features, 6,
                                    &error));
  OK(roirisk_connectivity_note_count(connectivity, &count, &error));
  OK(roirisk_connectivity_notes(connectivity, NULL, 0, &error));
  CHECK(count == 0 && isfinite(features[2]));
  roirisk_connectivity_free(connectivity);
}

static void a_network_is_a_choice_of_rois(subject *s) {
  (void)s;
  const roirisk_status invalid = ROIRISK_ERROR_INVALID_ARGUMENT;
  const char *network[] = {"B", "A"}, *column;
  const double *series = (const double *)by_roi;
  roirisk_connectivity *connectivity;
  double z = 7;
  FAILS(invalid, "ROIRISK_TRANSFORM_", roirisk_connectivity_new(recorded, 4, network, 2, 0, &connectivity, &error));
  OK(roirisk_connectivity_new(recorded, 4, network, 2, ROIRISK_TRANSFORM_FISHER_Z, &connectivity, &error));
  FAILS(invalid, "ROIRISK_LAYOUT_", roirisk_connectivity_correlate(connectivity, 4, series, 0, &z, 1, &error));
  const roirisk_layout layout = ROIRISK_LAYOUT_ROI_BY_TIME;
  FAILS(invalid, "room", roirisk_connectivity_correlate(connectivity, 4, series, layout, &z, 0, &error));
  FAILS(ROIRISK_ERROR_INVALID_DATA, "time points",
        roirisk_connectivity_correlate(connectivity, 2, series, layout, &z, 1, &error));
  FAILS(ROIRISK_ERROR_LIMIT_EXCEEDED, "",
        roirisk_connectivity_correlate(connectivity, SIZE_MAX / 2, series, layout, &z, 1, &error));
  CHECK(z == 7);
  OK(roirisk_connectivity_correlate(connectivity, 4, series, layout, &z, 1, &error));
  OK(roirisk_connectivity_columns(connectivity, &column, 1, &error));
  CHECK(near(z, log(3), 1e-12) && !strcmp(column, "z:A~B"));
  roirisk_connectivity_free(connectivity);
}

static void a_forecast_has_each_figure_in_its_place(subject *s) {
  (void)s;
  double figures[8] = {[7] = -1};
  OK(roirisk_plan_forecast(2, 3, 4, figures, 7, &error));
  CHECK(near(figures[ROIRISK_FORECAST_BAYES_ERROR], 0.15866, 1e-5));
  CHECK(near(figures[ROIRISK_FORECAST_KNOWN_ORDER], 0.17289, 1e-5));
  CHECK(near(figures[ROIRISK_FORECAST_KNOWN_DIRECTION], 0.17442, 1e-5));
  CHECK(near(figures[ROIRISK_FORECAST_BHATTACHARYYA_BOUND], 0.30327, 1e-5));
  CHECK(near(figures[ROIRISK_FORECAST_EXPECTED_BHATTACHARYYA], 0.30226, 1e-5));
  CHECK(figures[ROIRISK_FORECAST_KNOWN_COVARIANCE] > figures[ROIRISK_FORECAST_KNOWN_DIRECTION]);
  CHECK(figures[ROIRISK_FORECAST_EXPECTED_ERROR] > figures[ROIRISK_FORECAST_KNOWN_COVARIANCE] && figures[7] == -1);
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "7 figures", roirisk_plan_forecast(2, 3, 4, figures, 8, &error));
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "effect size", roirisk_plan_forecast(NAN, 3, 4, figures, 7, &error));

  size_t needed;
  OK(roirisk_plan_per_group(2, 3, 0.02, &needed, &error));
  for (size_t fewer = 0; fewer < 2; fewer++) {
    OK(roirisk_plan_forecast(2, 3, needed - fewer, figures, 2, &error));
    CHECK((figures[ROIRISK_FORECAST_EXPECTED_ERROR] > figures[ROIRISK_FORECAST_BAYES_ERROR] + 0.02) == fewer);
  }
}

static void a_pilot_has_each_figure_in_its_place(subject *s) {
  (void)s;
  // The means are 3 apart, and the pooled standard deviation is 1.
  const double features[] = {0, 1, 2, 3, 3, 4, 5, 5, NAN};
  int32_t labels[] = {0, 0, 0, 1, 1, 1, 1, 1, 0};
  double figures[7];
  OK(roirisk_plan_pilot(9, 1, features, labels, figures, 7, &error));
  CHECK(figures[ROIRISK_PILOT_NEGATIVES] == 3 && figures[ROIRISK_PILOT_POSITIVES] == 5);
  CHECK(near(figures[ROIRISK_PILOT_OBSERVED_EFFECT_SIZE], 3, 1e-12));
  CHECK(near(figures[ROIRISK_PILOT_SQUARED_EFFECT_SIZE], 9 * 4 / 6.0 - 8 / 15.0, 1e-12));
  CHECK(near(figures[ROIRISK_PILOT_EFFECT_SIZE], 3 * tgamma(3) / (sqrt(3) * tgamma(2.5)), 1e-9));
  CHECK(figures[ROIRISK_PILOT_LOWER] < 2 && figures[ROIRISK_PILOT_UPPER] > 4);
  labels[4] = 2;
  FAILS(ROIRISK_ERROR_INVALID_ARGUMENT, "labels[4]", roirisk_plan_pilot(9, 1, features, labels, figures, 7, &error));
}

const test study_tests[] = {
    TEST(correlations_are_named_and_a_flat_series_is_missing),
    TEST(a_network_is_a_choice_of_rois),
    TEST(a_forecast_has_each_figure_in_its_place),
    TEST(a_pilot_has_each_figure_in_its_place),
    {0},
};
