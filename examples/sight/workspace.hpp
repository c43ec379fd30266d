// The panel, kept in step with the viewer: it opens a study, takes the reader's marks and draws the lesions.
#pragma once

#include "folder.hpp"
#include "panel.hpp"
#include "viewer.hpp"

class QComboBox;

namespace roirisk::viewer {

class Workspace : public QWidget {
 public:
  explicit Workspace(Viewer &viewer);
  void open(const QString &folder);
  void load_model(const QString &path) { panel_->load_model(path); }
  /// Call it when the viewer's image, slice or landmarks have changed.
  void follow();

 private:
  void close_study(const QString &message);
  void view_series(int index);
  void say(const QString &message);
  /// Where the voxels on the screen lie, if they are this study's and that is known.
  const Grid *grid_in(const View &view) const;
  void draw();

  Viewer &viewer_;
  qt::Panel *panel_;
  QComboBox *series_;
  QLabel *message_;
  Folder folder_;
  /// The series that was last handed to the viewer, and the image that the viewer last had.
  Loaded loaded_;
  QString loaded_uid_;
  const void *seen_ = nullptr;
  qt::Worker reader_;
};

}  // namespace roirisk::viewer
