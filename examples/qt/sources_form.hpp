// Asks which series is each of a model's maps, and where the lesions are outlined.
#pragma once

#include <QWidget>

#include "work.hpp"

class QCheckBox;
class QComboBox;
class QFormLayout;

namespace roirisk::qt {

/// The one series whose description has the map's name as a word or as its initials, or -1. The reader confirms it.
int likely_series(const QString &map, const std::vector<Series> &images);

class SourcesForm : public QWidget {
  Q_OBJECT

 public:
  SourcesForm();
  /// `model` may be null. A choice stays while its map and its series do.
  void ask_for(const Model *model, const Study &study);
  bool uses_spheres() const;
  /// What is still to be chosen, as a sentence. It is empty once `sources` can be measured.
  QString obstacle(const std::vector<Sphere> &spheres) const;
  Sources sources(const std::vector<Sphere> &spheres) const;
  /// The map for which this series is chosen, or an empty text.
  QString map_of(const QString &series_uid) const;

 signals:
  void changed();

 private:
  QComboBox *add_choice(const QString &title, const std::vector<Series> &list, const QString &earlier, int likely);

  QFormLayout *form_;
  Study study_;
  QMap<QString, QComboBox *> maps_;
  QComboBox *outlines_ = nullptr;
  QCheckBox *every_segment_ = nullptr;
};

}  // namespace roirisk::qt
