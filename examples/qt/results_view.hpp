// The lesions with their risks, and the reasons for the one in hand.
#pragma once

#include <QWidget>

#include "values_form.hpp"

class QButtonGroup;
class QLabel;
class QSlider;
class QTableWidget;

namespace roirisk::qt {

/// What is on show. The later members are null until they are known, and again as soon as they are out of date.
struct Shown {
  std::shared_ptr<const Model> model;
  std::shared_ptr<const Measured> lesions;
  std::shared_ptr<const Reading> reading;
};

/// Orange and blue, which readers with any colour blindness can tell apart.
inline const QColor kPositiveColour(255, 140, 50), kNegativeColour(90, 180, 255);

class ResultsView : public QWidget {
  Q_OBJECT

 public:
  /// The reader's edits go to `entries`, which must outlive the view.
  explicit ResultsView(Entries &entries);
  void present(const Shown &shown);
  /// The lesion in hand, or -1.
  int current() const;

 signals:
  void entries_changed();
  void lesion_chosen(int lesion);

 private:
  QString current_id() const;
  void present_summary(const std::vector<RoiResult> &rois, roirisk_flags common);
  void present_rows(const std::vector<RoiResult> &rois, roirisk_flags common);
  void present_threshold();
  void present_current();

  Entries &entries_;
  Shown shown_;
  QLabel *any_, *advice_, *notes_, *threshold_title_, *name_, *start_;
  QTableWidget *table_, *reasons_;
  QSlider *threshold_;
  QWidget *details_;
  QButtonGroup *biopsy_;
  ValuesForm *values_;
};

}  // namespace roirisk::qt
