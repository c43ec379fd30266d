// The module that Sight loads: one editor service, which holds the workspace and answers for the viewer.

// clang-format off
#include <core/com/Signal.hpp>
#include <core/com/Signal.hxx>
// clang-format on
#include <QApplication>
#include <QBoxLayout>
#include <QComboBox>
#include <QTemporaryDir>
#include <core/runtime/Plugin.hpp>
#include <core/runtime/utils/GenericExecutableFactoryRegistry.hpp>
#include <data/ImageSeries.hpp>
#include <data/Landmarks.hpp>
#include <data/SeriesDB.hpp>
#include <data/TransferFunction.hpp>
#include <data/helper/MedicalImage.hpp>
#include <io/dicom/reader/SeriesDB.hpp>
#include <service/macros.hpp>
#include <ui/base/IEditor.hpp>
#include <ui/qt/container/QtContainer.hpp>

#include "workspace.hpp"

namespace data = sight::data;
namespace medical = sight::data::helper::MedicalImage;

namespace roirisk::viewer {
namespace {

/// The overlay lies this share of a slice nearer to the eye than the image.
constexpr double kOverlayLift = 0.02;

template <class Signal, class... Arguments>
void announce(const data::Object &object, const std::string &signal, Arguments... arguments) {
  object.signal<Signal>(signal)->asyncEmit(arguments...);
}

void announce_change(const data::Object &object) {
  announce<data::Object::ModifiedSignalType>(object, data::Object::s_MODIFIED_SIG);
}

/// Sight spreads the slices from one face of the image's box to the other.
double slice_step(const data::Image &image) {
  const double count = double(image.getSize()[2]);
  return image.getSpacing()[2] * count / std::max(count - 1, 1.0);
}

size_t slice_of(const data::Image &image) {
  return size_t(medical::getSliceIndex(image, medical::AXIAL).value_or(int64_t(image.getSize()[2] / 2)));
}

data::TransferFunction::TFColor opaque(const QColor &colour) {
  return {colour.redF(), colour.greenF(), colour.blueF(), 1};
}

void fill(data::Image &image, data::Image::Size size, const std::vector<int16_t> &values) {
  image.resize(size, sight::core::tools::Type::s_INT16, data::Image::GRAY_SCALE);
  const auto held = image.dump_lock();
  std::copy(values.begin(), values.end(), static_cast<int16_t *>(image.getBuffer()));
}

/// Sight draws only signed 16-bit values, and aborts on real numbers. So others are stretched to fit, for the eye only.
template <class Pixel, class... Others>
void narrow(data::Image &image) {
  if constexpr (sizeof...(Others) > 0) narrow<Others...>(image);
  if (!image.getType().isOfType<Pixel>()) return;
  std::vector<int16_t> narrowed(image.numElements());
  {
    const auto held = image.dump_lock();
    const auto *first = static_cast<const Pixel *>(image.getBuffer()), *end = first + narrowed.size();
    const auto finite = [](double value) { return std::isfinite(value) ? value : 0; };
    double largest = 0;
    for (const Pixel *pixel = first; pixel < end; pixel++) largest = std::max(largest, std::abs(finite(*pixel)));
    const bool fits = std::is_integral_v<Pixel> && largest <= INT16_MAX;
    const double scale = fits || largest == 0 ? 1 : INT16_MAX / largest;
    std::transform(first, end, narrowed.begin(), [&](Pixel value) { return int16_t(scale * finite(value)); });
  }
  fill(image, image.getSize(), narrowed);
}

}  // namespace

Loaded load_series(const QStringList &files) {
  const auto reader = sight::io::dicom::reader::SeriesDB::New();
  const auto found = data::SeriesDB::New();
  // The reader takes only a whole folder.
  const QTemporaryDir folder;
  for (int at = 0; at < files.size(); at++)
    if (!folder.isValid() ||
        !QFile::link(QFileInfo(files[at]).absoluteFilePath(), folder.filePath(QString::number(at))))
      throw std::runtime_error("no temporary folder could be written; free some space");
  reader->setObject(found);
  reader->setFolder(folder.path().toStdString());
  reader->setDicomFilterType("sight::filter::dicom::custom::DefaultDicomFilter");
  // The voxels stay as the files have them, which is what a `Grid` describes.
  reader->setBufferRotationEnabled(false);
  reader->read();
  const auto series = found->empty() ? nullptr : data::ImageSeries::dynamicCast(found->front());
  if (!series || series->getImage()->numComponents() != 1)
    throw std::runtime_error("Sight cannot show this series; choose another");
  narrow<int8_t, uint8_t, uint16_t, int32_t, uint32_t, float, double>(*series->getImage());
  return series;
}

const void *image_of(const Loaded &series) { return series->getImage().get(); }

class SPanel final : public sight::ui::base::IEditor, Viewer {
 public:
  SIGHT_DECLARE_SERVICE(SPanel, sight::ui::base::IEditor);

 private:
  void configuring() override { initialize(); }

  void starting() override {
    create();
    {
      const auto ramp = ramp_.lock();
      ramp->setTFData({{kWhite, opaque(Qt::white)},
                       {kBlue, opaque(qt::kNegativeColour)},
                       {kDarkBlue, opaque(Qt::black)},
                       {kClear - 20, {}},
                       {kClear + 20, {}},
                       {kDarkOrange, opaque(Qt::black)},
                       {kOrange, opaque(qt::kPositiveColour)}});
      ramp->setWLMinMax({kWhite, kOrange});
      ramp->setIsClamped(false);
    }
    workspace_ = new Workspace(*this);
    auto *layout = new QVBoxLayout;
    layout->setContentsMargins({});
    layout->addWidget(workspace_);
    sight::ui::qt::container::QtContainer::dynamicCast(getContainer())->setLayout(layout);
    workspace_->window()->setWindowState(Qt::WindowMaximized);
    if (const QString model = qEnvironmentVariable("ROIRISK_MODEL"); !model.isEmpty()) workspace_->load_model(model);
    if (const QString study = qEnvironmentVariable("ROIRISK_STUDY"); !study.isEmpty()) workspace_->open(study);
  }

  void updating() override { workspace_->follow(); }
  void swapping(std::string_view) override {
    workspace_->follow();
    // Sight labels each view's slider "Sagittal", and the overlay would not turn with a view. So that choice is hidden.
    QTimer::singleShot(0, workspace_, [] {
      for (QWidget *widget : QApplication::allWidgets())
        if (auto *choice = qobject_cast<QComboBox *>(widget); choice && choice->itemText(0) == "Sagittal")
          choice->hide();
    });
  }

  void stopping() override {
    delete std::exchange(workspace_, nullptr);
    destroy();
  }

  KeyConnectionsMap getAutoConnections() const override {
    using data::Landmarks;
    KeyConnectionsMap connections;
    connections.push("image", data::Image::s_SLICE_INDEX_MODIFIED_SIG, s_UPDATE_SLOT);
    for (const auto &signal :
         {Landmarks::s_POINT_ADDED_SIG, Landmarks::s_POINT_INSERTED_SIG, Landmarks::s_POINT_MODIFIED_SIG,
          Landmarks::s_POINT_REMOVED_SIG, Landmarks::s_GROUP_MODIFIED_SIG, Landmarks::s_GROUP_RENAMED_SIG,
          Landmarks::s_GROUP_REMOVED_SIG, Landmarks::s_MODIFIED_SIG})
      connections.push("landmarks", signal, s_UPDATE_SLOT);
    return connections;
  }

  View view() override {
    const auto image = image_.lock();
    if (!image || !medical::checkImageValidity(*image)) return {};
    View view{image.get_shared().get(), image->getOrigin(), image->getSize(), slice_of(*image), {}};
    const auto landmarks = landmarks_.lock();
    for (const std::string &name : landmarks->getGroupNames()) {
      const auto &group = landmarks->getGroup(name);
      for (size_t at = 0; at < group.m_points.size(); at++) {
        const auto offset = [&](size_t axis) { return group.m_points[at][axis] - view.origin[axis]; };
        // Sight puts the first voxel's corner at the origin, where DICOM puts its centre.
        const Point voxel{offset(0) / image->getSpacing()[0] - 0.5, offset(1) / image->getSpacing()[1] - 0.5,
                          offset(2) / slice_step(*image)};
        const QString number = at ? QString(" (%1)").arg(at + 1) : QString();
        view.marks.push_back({QString::fromStdString(name) + number, voxel, group.m_size / 2});
      }
    }
    return view;
  }

  void show_series(const Loaded &series) override {
    double lowest = 0, highest = 0;
    medical::getMinMax(series->getImage(), lowest, highest);
    const auto window = window_.lock();
    window->setTFData({{0, opaque(Qt::black)}, {1, opaque(Qt::white)}});
    window->setIsClamped(false);
    window->setWLMinMax({lowest, std::max(highest, lowest + 1)});
    announce<data::TransferFunction::PointsModifiedSignalType>(*window, data::TransferFunction::s_POINTS_MODIFIED_SIG);
    const auto all = series_.lock();
    all->setContainer({series});
    announce_change(*all);
  }

  void clear_marks() override {
    const auto landmarks = landmarks_.lock();
    for (const std::string &name : landmarks->getGroupNames()) {
      landmarks->removeGroup(name);
      announce<data::Landmarks::GroupRemovedSignalType>(*landmarks, data::Landmarks::s_GROUP_REMOVED_SIG, name);
    }
  }

  void go_to(const Point &voxel) override {
    const auto image = image_.lock();
    int place[3];
    for (const auto axis : {medical::X_AXIS, medical::Y_AXIS, medical::Z_AXIS}) {
      place[axis] = std::clamp(qRound(voxel[axis]), 0, int(image->getSize()[axis]) - 1);
      medical::setSliceIndex(*image, axis, place[axis]);
    }
    announce<data::Image::SliceIndexModifiedSignalType>(*image, data::Image::s_SLICE_INDEX_MODIFIED_SIG, place[2],
                                                        place[1], place[0]);
  }

  void show_overlay(const std::vector<int16_t> &values, size_t side) override {
    const auto image = image_.lock();
    if (!image || !medical::checkImageValidity(*image)) return;
    const auto overlay = overlay_.lock();
    const auto &[columns, rows, slices] = image->getSize();
    const auto &[wide, high, deep] = image->getSpacing();
    auto origin = image->getOrigin();
    origin[2] += (double(slice_of(*image)) - kOverlayLift) * slice_step(*image);
    fill(*overlay, {side, side, 1}, values);
    overlay->setOrigin(origin);
    overlay->setSpacing({wide * double(columns) / double(side), high * double(rows) / double(side), deep});
    announce_change(*overlay);
  }

  data::ptr<data::Image, data::Access::inout> image_{this, "image", true, true}, overlay_{this, "overlay"};
  data::ptr<data::TransferFunction, data::Access::inout> window_{this, "window"}, ramp_{this, "ramp"};
  data::ptr<data::Landmarks, data::Access::inout> landmarks_{this, "landmarks", true};
  data::ptr<data::SeriesDB, data::Access::inout> series_{this, "series"};
  Workspace *workspace_ = nullptr;
};

struct Plugin final : sight::core::runtime::Plugin {
  void start() override {}
  void stop() noexcept override {}
};

SIGHT_REGISTER_PLUGIN("roirisk::module::panel::Plugin");
SIGHT_REGISTER_SERVICE(sight::ui::base::IEditor, roirisk::viewer::SPanel)

}  // namespace roirisk::viewer
