// What the workspace needs of Sight. It keeps Sight's slow headers to one file.
#pragma once

#include <QStringList>
#include <memory>

#include "study.hpp"

namespace sight::data {
class ImageSeries;
}

namespace roirisk::viewer {

using Loaded = std::shared_ptr<sight::data::ImageSeries>;

/// The image that Sight shows.
struct View {
  /// Null if there is none. It tells one image from another.
  const void *image = nullptr;
  Point origin{};
  std::array<size_t, 3> size{};
  size_t slice = 0;
  /// The landmarks, with their centres in voxels.
  std::vector<qt::Sphere> marks;
};

/// Reads a series with Sight's own reader, on any thread.
Loaded load_series(const QStringList &files);
const void *image_of(const Loaded &series);

class Viewer {
 public:
  virtual View view() = 0;
  virtual void show_series(const Loaded &series) = 0;
  virtual void clear_marks() = 0;
  virtual void go_to(const Point &voxel) = 0;
  /// Lays `side` x `side` values over the slice in view. `Ramp` gives their colours.
  virtual void show_overlay(const std::vector<int16_t> &values, size_t side) = 0;

 protected:
  ~Viewer() = default;
};

/// Sight can blend only a grey image over another, through a ramp. This one runs from clear through black to each
/// colour, so that smoothing between two pixels gives no false colour.
enum Ramp : int16_t { kWhite = -1000, kBlue = -750, kDarkBlue = -250, kClear = 0, kDarkOrange = 250, kOrange = 750 };

}  // namespace roirisk::viewer
