// A panel of lesion risks that any Qt workstation can embed. See docs/desktop.md.
#pragma once

#include <QTimer>

#include "results_view.hpp"
#include "sources_form.hpp"
#include "worker.hpp"

class QProgressBar;
class QPushButton;
class QTabWidget;

namespace roirisk::qt {

class Panel : public QWidget {
  Q_OBJECT

 public:
  explicit Panel(QWidget *parent = nullptr);

  void load_model(const QString &path);
  /// Call it whenever the patient, an image or an outline changes. It clears the results.
  void set_study(const Study &study);
  /// The reader's marks. A change clears the results that rest on them.
  void set_spheres(const std::vector<Sphere> &spheres);
  /// The series on the screen. If it is one of the maps, the report's outlines are drawn on it.
  void set_viewed_series(const QString &uid) { viewed_series_ = uid; }
  void save_report(const QString &path);

  const Shown &shown() const { return shown_; }
  /// The lesion in hand, or -1.
  int current_lesion() const { return results_->current(); }
  bool is_busy() const { return loader_.is_busy() || scorer_.is_busy() || saver_.is_busy(); }

 signals:
  /// Draw `shown()` on the images, in place of what was there.
  void shown_changed();
  /// Go to this lesion, unless it is -1.
  void lesion_chosen(int lesion);

 private:
  QWidget *make_set_up();
  void use_model(std::shared_ptr<const Model> model);
  void clear();
  void measure();
  void score();
  void cancel();
  void fail(const QString &message);
  void watch();
  void present();

  Study study_;
  std::vector<Sphere> spheres_;
  QString viewed_series_;
  Entries entries_;
  Shown shown_;
  /// The last failure, or the name of the report that was saved.
  QString message_;

  QLabel *patient_, *model_, *status_;
  QTabWidget *tabs_;
  SourcesForm *sources_;
  ValuesForm *values_;
  ResultsView *results_;
  QPushButton *score_, *save_, *cancel_;
  QProgressBar *progress_;
  QTimer ticker_;
  Worker loader_, scorer_, saver_;
};

}  // namespace roirisk::qt
