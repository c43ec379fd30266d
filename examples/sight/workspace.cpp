#include "workspace.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileDialog>
#include <QPushButton>

#include "overlay.hpp"
#include "wording.hpp"

namespace roirisk::viewer {
namespace {

constexpr int kOverlaySide = 1200;
/// How far Sight's origin may lie from the first voxel, in mm.
constexpr double kOriginSlack = 0.1;

/// The place on the `Ramp` of each pixel.
std::vector<int16_t> on_ramp(const QImage &picture) {
  std::vector<int16_t> values;
  values.reserve(size_t(picture.width()) * picture.height());
  for (int row = 0; row < picture.height(); row++) {
    const auto *pixels = reinterpret_cast<const QRgb *>(picture.constScanLine(row));
    for (const QRgb *pixel = pixels; pixel < pixels + picture.width(); pixel++) {
      const int red = qRed(*pixel), blue = qBlue(*pixel), dark = kDarkOrange * qAlpha(*pixel) / 255;
      const int bright = red == blue ? -kWhite - kDarkOrange : kOrange - kDarkOrange;
      values.push_back(int16_t((red > blue ? 1 : -1) * (dark + bright * std::max(red, blue) / 255)));
    }
  }
  return values;
}

}  // namespace

Workspace::Workspace(Viewer &viewer)
    : viewer_(viewer), panel_(new qt::Panel), series_(new QComboBox), message_(qt::plain_label("message")) {
  auto *open_button = new QPushButton(tr("&Open a study…"));
  series_->setAccessibleName(tr("Series in view"));
  series_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  auto *row = new QHBoxLayout;
  row->addWidget(open_button);
  row->addWidget(series_, 1);
  auto *layout = new QVBoxLayout(this);
  layout->addLayout(row);
  layout->addWidget(message_);
  layout->addWidget(panel_, 1);
  panel_->layout()->setContentsMargins({});
  say({});

  connect(open_button, &QPushButton::clicked, this, [this] {
    const QString folder = QFileDialog::getExistingDirectory(this, tr("Open a study"));
    if (!folder.isEmpty()) open(folder);
  });
  connect(series_, qOverload<int>(&QComboBox::activated), this, &Workspace::view_series);
  connect(panel_, &qt::Panel::shown_changed, this, &Workspace::draw);
  connect(panel_, &qt::Panel::lesion_chosen, this, [this](int lesion) {
    if (const Grid *grid = grid_in(viewer_.view()); grid && lesion >= 0) {
      const auto inside = panel_->shown().lesions->inside_mm();
      viewer_.go_to(grid->voxel_of({inside[3 * lesion], inside[3 * lesion + 1], inside[3 * lesion + 2]}));
    }
    draw();
  });
}

void Workspace::say(const QString &message) {
  message_->setText(message);
  message_->setHidden(message.isEmpty());
}

void Workspace::close_study(const QString &message) {
  reader_.cancel();
  folder_ = {};
  loaded_ = nullptr;
  series_->clear();
  viewer_.clear_marks();
  panel_->set_study({});
  say(message);
}

void Workspace::open(const QString &folder) {
  close_study(tr("Reading the study…"));
  const auto done = [this](auto found) {
    folder_ = *found;
    for (const qt::Series &series : folder_.study.images) series_->addItem(series.description);
    view_series(0);
  };
  reader_.start([folder](const qt::Watcher &watcher) { return read_folder(folder, watcher); }, done,
                [this](const QString &message) { say("⚠ " + qt::sentence(message)); });
}

void Workspace::view_series(int index) {
  const qt::Series series = folder_.study.images.at(index);
  const auto done = [this, series](auto loaded) {
    // The panel names a patient only once that patient's images are on the screen.
    if (!loaded_) panel_->set_study(folder_.study);
    // On another grid, Sight's landmarks would lie elsewhere in the patient.
    if (!(folder_.grids.value(series.uid) == folder_.grids.value(loaded_uid_)) || !loaded_) viewer_.clear_marks();
    loaded_ = *loaded;
    loaded_uid_ = series.uid;
    panel_->set_viewed_series(series.uid);
    viewer_.show_series(loaded_);
  };
  reader_.start([series](const qt::Watcher &) { return load_series(series.files); }, done,
                [this](const QString &message) { say("⚠ " + qt::sentence(message)); });
}

const Grid *Workspace::grid_in(const View &view) const {
  const auto grid = folder_.grids.find(loaded_uid_);
  if (!loaded_ || view.image != image_of(loaded_) || grid == folder_.grids.end()) return nullptr;
  const QVector3D origin(float(view.origin[0]), float(view.origin[1]), float(view.origin[2]));
  return view.size == grid->size && origin.distanceToPoint(grid->first) < kOriginSlack ? &*grid : nullptr;
}

void Workspace::follow() {
  View view = viewer_.view();
  const Grid *grid = grid_in(view);
  if (view.image && std::exchange(seen_, view.image) != view.image && loaded_) {
    if (view.image != image_of(loaded_)) return close_study(tr("The viewer has opened another image."));
    say(grid ? QString() : tr("This series is no even stack of slices, so lesions cannot be drawn or marked on it."));
  }
  if (!grid) view.marks.clear();
  for (qt::Sphere &mark : view.marks) mark.centre = grid->at(mark.centre);
  // Between two series the viewer has no image, and its landmarks stay.
  if (view.image) panel_->set_spheres(view.marks);
  draw();
}

void Workspace::draw() {
  const View view = viewer_.view();
  const Grid *grid = grid_in(view);
  if (!grid || !panel_->shown().reading) return viewer_.show_overlay(std::vector<int16_t>(4, kClear), 2);
  QImage picture(kOverlaySide, kOverlaySide, QImage::Format_ARGB32_Premultiplied);
  picture.fill(Qt::transparent);
  QPainter painter(&picture);
  painter.setRenderHint(QPainter::Antialiasing);
  const QSizeF mm(double(grid->size[0]) * grid->steps[0].length(), double(grid->size[1]) * grid->steps[1].length());
  // The letters keep their shape on a slice that is not square.
  painter.setWindow({{}, mm.scaled(kOverlaySide, kOverlaySide, Qt::KeepAspectRatio).toSize()});
  try {
    qt::draw_lesions(painter, panel_->shown(), grid->slice(view.slice), {int(grid->size[0]), int(grid->size[1])},
                     panel_->current_lesion());
  } catch (const Error &error) {
    say("⚠ " + qt::sentence(error.what()));
  }
  viewer_.show_overlay(on_ramp(picture), kOverlaySide);
}

}  // namespace roirisk::viewer
