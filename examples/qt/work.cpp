#include "work.hpp"

#include <QDateTime>
#include <QFile>
#include <QLocale>
#include <QSaveFile>

namespace roirisk::qt {
namespace {

[[noreturn]] void fail(const QString &message) { throw std::runtime_error(message.toStdString()); }

QByteArray bytes_of(const QString &path, const Watcher &watcher) {
  if (watcher(0) == Progress::Cancel) throw Error(ROIRISK_ERROR_CANCELLED, "cancelled");
  QFile file(path);
  if (!file.open(QFile::ReadOnly)) fail(QObject::tr("%1 cannot be read: %2").arg(path, file.errorString()));
  return file.readAll();
}

double value_of(const Model &model, size_t feature, const QString &name, const QString &text) {
  if (text.trimmed().isEmpty()) return NAN;
  if (model.integer(ROIRISK_CARD_FEATURE_LEVEL_COUNT, feature)) return level(text.toStdString());
  for (QLocale locale : {QLocale::c(), QLocale()}) {
    // Or "6,200" would be a thousand times too large for a reader who meant a decimal comma.
    locale.setNumberOptions(QLocale::RejectGroupSeparator);
    bool is_number = false;
    const double value = locale.toDouble(text, &is_number);
    if (is_number) return value;
  }
  fail(QObject::tr("the value of %1 is \"%2\", which is not a number; correct it, or leave it empty").arg(name, text));
}

Patient patient_of(const Model &model, const Measured &lesions, const Entries &entries) {
  Patient patient(lesions);
  const auto ids = lesions.ids(), features = model.feature_names();
  for (size_t roi = 0; roi < ids.size(); roi++) {
    const QString id = QString::fromStdString(ids[roi]);
    patient.set_known_label(roi, entries.biopsies.value(id, ROIRISK_LABEL_NONE));
    for (size_t feature = 0; feature < features.size(); feature++) {
      if (!model.integer(ROIRISK_CARD_FEATURE_SUPPLIED, feature)) continue;
      const QString name = QString::fromStdString(features[feature]);
      const bool is_patients = model.integer(ROIRISK_CARD_FEATURE_PER_PATIENT, feature);
      const QString text = (is_patients ? entries.of_patient : entries.of_lesion.value(id)).value(name);
      patient.set_value(roi, features[feature], value_of(model, feature, name, text));
    }
  }
  return patient;
}

Scorer scorer_of(const Model &model, const Entries &entries) {
  Scorer scorer(model);
  if (entries.threshold) scorer.set_alpha(1 - *entries.threshold);
  return scorer;
}

}  // namespace

Measured measure(const Model &model, const Sources &sources, const Watcher &watcher) {
  Dicom dicom;
  dicom.set_model(model);
  dicom.set_progress(watcher);
  for (const QString &map : sources.maps.keys())
    for (const QString &path : sources.maps[map]) dicom.add_image(map.toStdString(), bytes_of(path, watcher));
  for (const QString &path : sources.outlines + sources.related) dicom.add(bytes_of(path, watcher));
  if (!sources.outlines.empty())
    return dicom.measure({}, sources.takes_every_segment ? ROIRISK_SELECT_OWN_SEGMENTS : 0);

  Segmentation marks;
  uint32_t segment = 0;
  for (const Sphere &sphere : sources.spheres) {
    marks.add_sphere(++segment, sphere.centre, sphere.radius_mm);
    marks.set_name(segment, sphere.name.toStdString());
  }
  return dicom.measure(marks, {}, ROIRISK_SELECT_OWN_SEGMENTS);
}

Reading read(const Model &model, const Measured &lesions, const Entries &entries, const Watcher &watcher) try {
  const Patient patient = patient_of(model, lesions, entries);
  Scorer scorer = scorer_of(model, entries);
  int stage = 0;
  scorer.set_progress([&](double done) { return watcher((stage + done) / 3); });
  Reading reading;
  reading.result = scorer.score(patient);
  stage++;
  reading.explanation = scorer.explain(patient);
  stage++;
  reading.biopsy_values = scorer.biopsy_values(patient);
  return reading;
} catch (const Error &error) {
  if (!error.roi()) throw;
  throw Error(error.status(), "in \"" + lesions.names().at(*error.roi()) + "\", " + error.what());
}

void save_report(const Model &model, const Measured &lesions, const Entries &entries, const QString &outline_map,
                 const QString &path) {
  Scorer scorer = scorer_of(model, entries);
  const QString now = QLocale::c().toString(QDateTime::currentDateTime(), "yyyyMMddHHmmss");
  const auto bytes =
      Report(scorer, patient_of(model, lesions, entries), outline_map.toStdString(), now.toStdString()).bytes();
  QSaveFile file(path);
  if (file.open(QFile::WriteOnly)) file.write(reinterpret_cast<const char *>(bytes.data()), qint64(bytes.size()));
  const QString cause = file.errorString();
  if (!file.isOpen() || !file.commit()) fail(QObject::tr("the report was not saved as %1: %2").arg(path, cause));
}

}  // namespace roirisk::qt
