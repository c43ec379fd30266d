// The panel's calls to the library. They run off the main thread, on copies of what the reader chose.
#pragma once

#include <QMap>

#include "study.hpp"

namespace roirisk::qt {

using Watcher = std::function<Progress(double)>;

/// What to measure.
struct Sources {
  /// The files of each map.
  QMap<QString, QStringList> maps;
  /// The file of a SEG or structure set. If there is none, the spheres are measured.
  QStringList outlines;
  std::vector<Sphere> spheres;
  /// Whether to set the model's choice of segments aside.
  bool takes_every_segment = false;
  QStringList related;
};

/// By feature: a number as it was typed, or a level's name. What is absent or empty is missing.
using Values = QMap<QString, QString>;

/// What the reader has entered. Lesions go by their IDs, which last while other lesions are edited.
struct Entries {
  Values of_patient;
  QMap<QString, Values> of_lesion;
  QMap<QString, int32_t> biopsies;
  /// The risk above which a lesion is called positive, if it is not the model's own.
  std::optional<double> threshold;
};

struct Reading {
  Result result;
  Explanation explanation;
  std::vector<double> biopsy_values;
};

Measured measure(const Model &model, const Sources &sources, const Watcher &watcher);
Reading read(const Model &model, const Measured &lesions, const Entries &entries, const Watcher &watcher);
/// Writes the whole file, or leaves what was there.
void save_report(const Model &model, const Measured &lesions, const Entries &entries, const QString &outline_map,
                 const QString &path);

}  // namespace roirisk::qt
