#include "sources_form.hpp"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QRegularExpression>

#include "wording.hpp"

namespace roirisk::qt {
namespace {

/// No series has this UID.
const QString kSpheres = "spheres";

QString uid_in(const QComboBox *choice) { return choice ? choice->currentData().toString() : QString(); }

/// The first entry asks for a choice.
QStringList files_in(const QComboBox *choice, const std::vector<Series> &list) {
  const size_t place = size_t(choice->currentIndex() - 1);
  return place < list.size() ? list[place].files : QStringList();
}

}  // namespace

int likely_series(const QString &map, const std::vector<Series> &images) {
  static const QRegularExpression remark("\\(.*\\)"), gap("[^\\p{L}\\p{N}]+");
  const auto words_of = [](const QString &text) { return text.toLower().split(gap, Qt::SkipEmptyParts); };
  const QString name = words_of(map).join(' ');
  std::vector<int> found;
  for (size_t at = 0; at < images.size(); at++) {
    const QStringList words = words_of(QString(images[at].description).remove(remark));
    QString initials;
    for (const QString &word : words) initials += word[0];
    if (initials == name || (' ' + words.join(' ') + ' ').contains(' ' + name + ' ')) found.push_back(int(at));
  }
  return found.size() == 1 ? found[0] : -1;
}

SourcesForm::SourcesForm() : form_(new QFormLayout(this)) { form_->setContentsMargins({}); }

QComboBox *SourcesForm::add_choice(const QString &title, const std::vector<Series> &list, const QString &earlier,
                                   int likely) {
  auto *choice = new QComboBox;
  choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  choice->addItem(tr("Choose…"));
  for (const Series &series : list) choice->addItem(series.description, series.uid);
  const int kept = earlier.isEmpty() ? -1 : choice->findData(earlier);
  choice->setCurrentIndex(kept > 0 ? kept : likely + 1);
  connect(choice, qOverload<int>(&QComboBox::currentIndexChanged), this, &SourcesForm::changed);
  QLabel *label = plain_label("");
  label->setWordWrap(false);
  label->setText(title);
  form_->addRow(label, choice);
  return choice;
}

void SourcesForm::ask_for(const Model *model, const Study &study) {
  QMap<QString, QString> earlier;
  for (const QString &map : maps_.keys()) earlier[map] = uid_in(maps_[map]);
  const QString earlier_outlines = study.uid == study_.uid ? uid_in(outlines_) : QString();
  while (form_->rowCount()) form_->removeRow(0);
  maps_.clear();
  study_ = study;

  const QStringList maps = model ? from(model->map_names()) : QStringList();
  for (int at = 0; at < maps.size(); at++) {
    QStringList facts = from({model->text(ROIRISK_CARD_MAP_MODALITY, at), model->text(ROIRISK_CARD_MAP_UNIT, at)});
    facts.removeAll("");
    const QString &map = maps[at], title = facts.empty() ? map : QString("%1 (%2)").arg(map, facts.join(", "));
    const int likely = maps.size() == 1 && study.images.size() == 1 ? 0 : likely_series(map, study.images);
    maps_[map] = add_choice(title, study.images, earlier.value(map), likely);
    maps_[map]->setObjectName("map " + map);
  }

  std::vector<Series> outlines = study.outlines;
  outlines.push_back({kSpheres, tr("The spheres that I mark"), {}});
  outlines_ = add_choice(tr("Lesions"), outlines, earlier_outlines, study.outlines.size() <= 1 ? 0 : -1);
  outlines_->setObjectName("outlines");

  const QString segments = model ? from(model->segments()).join(", ").replace('&', "&&") : QString();
  every_segment_ = new QCheckBox(tr("Score every outline, not only %1").arg(segments));
  every_segment_->setMinimumWidth(1);
  form_->addRow(every_segment_);
  every_segment_->setHidden(segments.isEmpty());
  connect(every_segment_, &QCheckBox::toggled, this, &SourcesForm::changed);
}

bool SourcesForm::uses_spheres() const { return uid_in(outlines_) == kSpheres; }

QString SourcesForm::map_of(const QString &series_uid) const {
  for (const QString &map : maps_.keys())
    if (!series_uid.isEmpty() && uid_in(maps_[map]) == series_uid) return map;
  return {};
}

QString SourcesForm::obstacle(const std::vector<Sphere> &spheres) const {
  for (const QString &map : maps_.keys()) {
    const QString first = map_of(uid_in(maps_[map]));
    if (first.isEmpty()) return tr("Choose the series for %1.").arg(map);
    if (first != map) return tr("%1 and %2 have the same series. Choose another for one of them.").arg(first, map);
  }
  if (outlines_->currentIndex() == 0) return tr("Choose the lesions to score.");
  return uses_spheres() && spheres.empty() ? tr("Mark each lesion on the image.") : QString();
}

Sources SourcesForm::sources(const std::vector<Sphere> &spheres) const {
  Sources sources{{}, files_in(outlines_, study_.outlines), spheres, every_segment_->isChecked(), study_.related};
  for (const QString &map : maps_.keys()) sources.maps[map] = files_in(maps_[map], study_.images);
  return sources;
}

}  // namespace roirisk::qt
