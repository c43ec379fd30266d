// Stands in for a viewer's own measurements: the five nodules of patient LIDC-IDRI-0016 in ../data/lidc_nodules.csv.
#ifndef NODULES_H
#define NODULES_H

enum { NODULE_COUNT = 5, COLUMN_COUNT = 11 };

static const char *const nodule_names[NODULE_COUNT] = {"n1", "n2", "n4", "n5", "n6"};

static const char *const column_names[COLUMN_COUNT] = {"diameter_mm",       "volume_mm3",    "surface_mm2", "subtlety",
                                                       "internalStructure", "calcification", "sphericity",  "margin",
                                                       "lobulation",        "spiculation",   "texture"};

// clang-format off
static const double nodule_features[NODULE_COUNT * COLUMN_COUNT] = {
    17.7713, 1228.0247, 700.5808, 5.0, 1.0, 6.0, 3.75, 4.0, 3.0, 1.5, 4.5,
    12.3702, 557.1494, 379.9407, 4.75, 1.0, 6.0, 4.5, 4.0, 3.25, 1.5, 5.0,
    8.0123, 184.2144, 164.7706, 3.75, 1.0, 6.0, 4.25, 3.5, 2.75, 1.25, 4.5,
    6.9038, 122.4162, 121.0253, 4.0, 1.0, 6.0, 4.0, 3.5, 2.0, 1.5, 4.5,
    18.6229, 1518.9912, 897.334, 5.0, 1.0, 6.0, 3.75, 3.0, 2.5, 4.0, 4.25,
};

static const double nodule_xyz_mm[NODULE_COUNT * 3] = {
    256.6888, 106.5681, -199.1759,
    248.7523, 140.1552, -183.3248,
    221.8176, 113.495, -144.2667,
    82.4809, 165.794, -113.3821,
    199.7906, 161.7425, -63.3198,
};
// clang-format on

#endif
