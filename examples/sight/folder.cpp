#include "folder.hpp"

#include <dcmtk/dcmdata/dctk.h>

#include <QDate>
#include <QDirIterator>
#include <QMatrix4x4>
#include <algorithm>

namespace roirisk::viewer {
namespace {

/// Slices may lie this share of a pixel from their places in an even stack.
constexpr float kSlack = 0.25f;

struct Stack {
  qt::Series series;
  Sint32 number = 0;
  /// Of each file, as one slice.
  std::vector<std::optional<Grid>> slices;
};

QString text(DcmDataset &data, const DcmTagKey &tag) {
  OFString value;
  data.findAndGetOFStringArray(tag, value);
  return QString::fromUtf8(value.c_str());
}

QString joined(QStringList parts, const QString &separator) {
  parts.removeAll("");
  return parts.join(separator);
}

QString date(DcmDataset &data, const DcmTagKey &tag) {
  return QDate::fromString(text(data, tag), "yyyyMMdd").toString(Qt::ISODate);
}

std::optional<Grid> grid_of(DcmDataset &data) {
  const auto number = [&](const DcmTagKey &tag, unsigned long place) {
    Float64 value = 0;
    return data.findAndGetFloat64(tag, value, place).good() ? float(value) : NAN;
  };
  const auto vector = [&](const DcmTagKey &tag, unsigned long first) {
    return QVector3D(number(tag, first), number(tag, first + 1), number(tag, first + 2));
  };
  const QVector3D across = vector(DCM_ImageOrientationPatient, 0), down = vector(DCM_ImageOrientationPatient, 3);
  const Grid grid{
      vector(DCM_ImagePositionPatient, 0),
      {across * number(DCM_PixelSpacing, 1), down * number(DCM_PixelSpacing, 0), QVector3D::normal(across, down)},
      {text(data, DCM_Columns).toUInt(), text(data, DCM_Rows).toUInt(), 1}};
  const bool is_placed = std::isfinite((grid.first + grid.steps[0] + grid.steps[1]).length());
  return is_placed && text(data, DCM_NumberOfFrames).toInt() <= 1 ? std::optional(grid) : std::nullopt;
}

std::optional<Grid> stacked(std::vector<std::optional<Grid>> slices) {
  if (!std::all_of(slices.begin(), slices.end(), [](auto &slice) { return slice.has_value(); })) return std::nullopt;
  const QVector3D normal = slices[0]->steps[2];
  const auto height = [&](const std::optional<Grid> &slice) { return QVector3D::dotProduct(slice->first, normal); };
  std::sort(slices.begin(), slices.end(), [&](auto &a, auto &b) { return height(a) < height(b); });
  Grid grid = *slices[0];
  grid.size[2] = slices.size();
  if (slices.size() > 1) grid.steps[2] = (slices.back()->first - grid.first) / float(slices.size() - 1);
  const float slack = kSlack * grid.steps[0].length();
  for (size_t at = 0; at < slices.size(); at++)
    if (slices[at]->first.distanceToPoint(grid.first + float(at) * grid.steps[2]) > slack) return std::nullopt;
  return grid.steps[2].length() > slack ? std::optional(grid) : std::nullopt;
}

QMatrix4x4 affine_of(const Grid &grid) {
  QMatrix4x4 affine;
  for (int axis = 0; axis < 3; axis++) affine.setColumn(axis, QVector4D(grid.steps[axis], 0));
  affine.setColumn(3, QVector4D(grid.first, 1));
  return affine;
}

Point mapped(const QMatrix4x4 &affine, const Point &point) {
  const QVector3D found = affine.map(QVector3D(float(point[0]), float(point[1]), float(point[2])));
  return {found.x(), found.y(), found.z()};
}

}  // namespace

Point Grid::at(const Point &voxel) const { return mapped(affine_of(*this), voxel); }

Point Grid::voxel_of(const Point &position) const { return mapped(affine_of(*this).inverted(), position); }

Image Grid::slice(size_t index) const {
  QMatrix4x4 affine = affine_of(*this);
  affine.translate(0, 0, float(index));
  std::array<double, 12> rows;
  for (int at = 0; at < 12; at++) rows[at] = affine(at / 4, at % 4);
  Image image(ROIRISK_PIXEL_UINT8, size[0], size[1]);
  image.set_affine(ROIRISK_SPACE_LPS, rows);
  return image;
}

Folder read_folder(const QString &path, const qt::Watcher &watcher) {
  Folder folder;
  qt::Study &study = folder.study;
  QMap<QString, Stack> stacks;
  QMap<QString, qt::Series> outlines;
  for (QDirIterator files(path, QDir::Files, QDirIterator::Subdirectories); files.hasNext();) {
    if (watcher(0) == Progress::Cancel) throw Error(ROIRISK_ERROR_CANCELLED, "cancelled");
    const QString name = files.next();
    DcmFileFormat file;
    const OFCondition read = file.loadFileUntilTag(QFile::encodeName(name).constData(), EXS_Unknown, EGL_noChange,
                                                   DCM_MaxReadLength, ERM_fileOnly, DCM_PixelData);
    if (read == EC_FileMetaInfoHeaderMissing || file.getMetaInfo()->isEmpty()) continue;
    if (read.bad()) throw std::runtime_error(name.toStdString() + " is damaged (" + read.text() + "); copy it again");
    DcmDataset &data = *file.getDataset();
    data.convertToUTF8();
    const QString uid = text(data, DCM_StudyInstanceUID), modality = text(data, DCM_Modality);
    if (uid.isEmpty()) continue;
    if (!study.uid.isEmpty() && uid != study.uid)
      throw std::runtime_error("the folder holds more than one study; open the folder of one");
    study.uid = uid;

    const QString description = text(data, DCM_SeriesDescription);
    if (modality == "SR" || modality == "RWV") {
      study.related << name;
    } else if (modality == "SEG" || modality == "RTSTRUCT") {
      const bool is_seg = modality == "SEG";
      const QString made = date(data, is_seg ? DCM_ContentDate : DCM_StructureSetDate) + ' ' +
                           text(data, is_seg ? DCM_ContentTime : DCM_StructureSetTime).left(4).insert(2, ':');
      const QString instance = text(data, DCM_SOPInstanceUID);
      const QString facts = joined({modality, made.contains('-') ? made : ""}, ", ");
      outlines[instance] = {instance, QString("%1 (%2)").arg(description, facts).trimmed(), {name}};
    } else if (data.tagExists(DCM_Rows)) {
      Stack &stack = stacks[text(data, DCM_SeriesInstanceUID)];
      data.findAndGetSint32(DCM_SeriesNumber, stack.number);
      stack.series.uid = text(data, DCM_SeriesInstanceUID);
      stack.series.description = QString("%1 (%2 series %3)").arg(description, modality, QString::number(stack.number));
      stack.series.files << name;
      stack.slices.push_back(grid_of(data));
      const QString person = text(data, DCM_PatientName).section('=', 0, 0).replace('^', ' ').simplified();
      study.patient = joined({person, text(data, DCM_PatientID)}, " · ");
      study.description = joined({date(data, DCM_StudyDate), text(data, DCM_StudyDescription)}, " · ");
    }
  }
  if (stacks.empty()) throw std::runtime_error("the folder holds no DICOM images; open a study's folder");

  auto in_order = stacks.values();
  std::stable_sort(in_order.begin(), in_order.end(), [](auto &a, auto &b) { return a.number < b.number; });
  for (const Stack &stack : in_order) {
    study.images.push_back(stack.series);
    if (const auto grid = stacked(stack.slices)) folder.grids[stack.series.uid] = *grid;
  }
  study.outlines.assign(outlines.begin(), outlines.end());
  return folder;
}

}  // namespace roirisk::viewer
