// What a workstation tells the panel.
#pragma once

#include <QStringList>
#include <roirisk.hpp>
#include <vector>

namespace roirisk::qt {

/// A series of images, or one SEG or RT structure set.
struct Series {
  QString uid;
  /// As the reader should see it in a list.
  QString description;
  QStringList files;
};

struct Study {
  /// Biopsy results and clinical values are kept only while this and `patient` stay the same.
  QString uid;
  /// The name and the ID, as the reader should see them.
  QString patient;
  QString description;
  std::vector<Series> images, outlines;
  /// The files of earlier reports, and of real-world value maps.
  QStringList related;
};

/// A lesion that the reader has marked.
struct Sphere {
  QString name;
  Point centre;
  double radius_mm;

  bool operator==(const Sphere &other) const {
    return name == other.name && centre == other.centre && radius_mm == other.radius_mm;
  }
};

}  // namespace roirisk::qt
