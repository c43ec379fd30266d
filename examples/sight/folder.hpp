// Sorts a folder of DICOM files into what the panel takes. Sight's own reader crashes on a folder that holds a SEG.
#pragma once

#include <QVector3D>

#include "work.hpp"

namespace roirisk::viewer {

/// Where the voxels of a series lie, in LPS mm. Sight keeps no orientation.
struct Grid {
  /// The centre of the first voxel, on the lowest slice.
  QVector3D first;
  /// To the next column, row and slice.
  std::array<QVector3D, 3> steps;
  std::array<size_t, 3> size;

  bool operator==(const Grid &other) const {
    return first == other.first && steps == other.steps && size == other.size;
  }
  Point at(const Point &voxel) const;
  Point voxel_of(const Point &position) const;
  Image slice(size_t index) const;
};

struct Folder {
  qt::Study study;
  /// By series. One has none unless it is an evenly spaced stack of single frames.
  QMap<QString, Grid> grids;
};

/// It must hold one study, in any subfolders. Other files are passed over.
Folder read_folder(const QString &path, const qt::Watcher &watcher);

}  // namespace roirisk::viewer
