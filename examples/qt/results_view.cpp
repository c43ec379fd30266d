#include "results_view.hpp"

#include <QBoxLayout>
#include <QButtonGroup>
#include <QHeaderView>
#include <QRadioButton>
#include <QSlider>
#include <QTableWidget>
#include <QTextDocument>
#include <algorithm>

#include "wording.hpp"

namespace roirisk::qt {
namespace {

enum Column { kName, kRisk, kInterval, kCall };

/// A biopsy that would lower the expected loss by less than this is not worth suggesting.
constexpr double kLeastBiopsyValue = 0.005;
/// A button's ID is its label plus this, as Qt reserves -1.
constexpr int kFirstButton = 1;

QTableWidget *new_table(const char *object_name, int columns) {
  auto *table = new QTableWidget(0, columns);
  table->setObjectName(object_name);
  table->setEditTriggers(QTableWidget::NoEditTriggers);
  table->setSelectionBehavior(QTableWidget::SelectRows);
  table->setSelectionMode(QTableWidget::SingleSelection);
  table->setVerticalScrollMode(QTableWidget::ScrollPerPixel);
  table->setTabKeyNavigation(false);
  table->setShowGrid(false);
  table->verticalHeader()->hide();
  table->verticalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
  // The names give way, so that a long one never hides a risk.
  table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
  table->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
  table->horizontalHeader()->setHighlightSections(false);
  QObject::connect(table->horizontalHeader(), &QHeaderView::sectionResized, table, &QTableWidget::resizeRowsToContents,
                   Qt::QueuedConnection);
  return table;
}

QTableWidgetItem *put(QTableWidget *table, int row, int column, const QString &text) {
  auto *item = new QTableWidgetItem(text);
  item->setToolTip(Qt::convertFromPlainText(text, Qt::WhiteSpaceNormal));
  table->setItem(row, column, item);
  return item;
}

void embolden(QWidget *widget) { widget->setStyleSheet("font-weight: bold"); }

QStringList marked(QStringList warnings) {
  for (QString &warning : warnings) warning.prepend("⚠ ");
  return warnings;
}

}  // namespace

ResultsView::ResultsView(Entries &entries)
    : entries_(entries),
      any_(plain_label("any")),
      advice_(plain_label("advice")),
      notes_(plain_label("notes")),
      threshold_title_(plain_label("threshold title")),
      name_(plain_label("lesion")),
      start_(plain_label("start")),
      table_(new_table("lesions", 4)),
      reasons_(new_table("reasons", 3)),
      threshold_(new QSlider(Qt::Horizontal)),
      details_(new QWidget),
      biopsy_(new QButtonGroup(this)),
      values_(new ValuesForm) {
  table_->setHorizontalHeaderLabels({tr("Lesion"), tr("Risk"), tr("95% interval"), tr("Call")});
  table_->setMinimumHeight(fontMetrics().height() * 9);
  reasons_->horizontalHeader()->hide();
  reasons_->setSelectionMode(QTableWidget::NoSelection);
  reasons_->setFocusPolicy(Qt::NoFocus);
  reasons_->verticalHeader()->setMinimumSectionSize(1);
  reasons_->verticalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  reasons_->setWordWrap(false);
  reasons_->setFixedHeight(fontMetrics().height() * 9);
  threshold_->setObjectName("threshold");
  threshold_->setAccessibleName(tr("Threshold"));
  threshold_->setRange(1, 99);
  embolden(any_);
  embolden(name_);

  auto *biopsy_row = new QHBoxLayout;
  biopsy_row->addWidget(new QLabel(tr("Biopsy:")));
  for (const int32_t label : {ROIRISK_LABEL_NONE, ROIRISK_LABEL_NEGATIVE, ROIRISK_LABEL_POSITIVE}) {
    auto *button = new QRadioButton(tr("none"));
    button->setObjectName(QString("biopsy %1").arg(label));
    biopsy_->addButton(button, label + kFirstButton);
    biopsy_row->addWidget(button);
  }
  biopsy_row->addStretch();
  auto *details = new QVBoxLayout(details_);
  details->setContentsMargins({});
  details->addWidget(name_);
  details->addLayout(biopsy_row);
  for (QWidget *part : std::vector<QWidget *>{values_, start_, reasons_}) details->addWidget(part);
  auto *layout = new QVBoxLayout(this);
  for (QWidget *part : std::vector<QWidget *>{any_, advice_, notes_, table_, threshold_title_, threshold_, details_})
    layout->addWidget(part, part == table_);

  connect(table_, &QTableWidget::itemSelectionChanged, this, [this] {
    present_current();
    emit lesion_chosen(current());
  });
  connect(threshold_, &QSlider::valueChanged, this, [this](int percent) {
    entries_.threshold = percent / 100.0;
    emit entries_changed();
  });
  connect(biopsy_, &QButtonGroup::idClicked, this, [this](int button) {
    // The reader has been told of the results that lost their lesions, and is entering them again.
    const QStringList ids = from(shown_.lesions->ids());
    for (const QString &id : entries_.biopsies.keys())
      if (!ids.contains(id)) entries_.biopsies.remove(id);
    entries_.biopsies[current_id()] = button - kFirstButton;
    if (button - kFirstButton == ROIRISK_LABEL_NONE) entries_.biopsies.remove(current_id());
    emit entries_changed();
  });
  connect(values_, &ValuesForm::edited, this, [this](const QString &feature, const QString &text) {
    entries_.of_lesion[current_id()][feature] = text;
    emit entries_changed();
  });
}

int ResultsView::current() const {
  const auto chosen = table_->selectedItems();
  return chosen.empty() ? -1 : chosen[0]->row();
}

QString ResultsView::current_id() const { return from(shown_.lesions->ids().at(current())); }

void ResultsView::present(const Shown &shown) {
  const QSignalBlocker quiet(table_);
  if (shown.model != shown_.model) values_->ask_for(shown.model.get(), ValuesForm::Of::Lesion);
  if (shown.lesions != shown_.lesions) table_->setRowCount(0);
  shown_ = shown;
  const auto rois = shown.reading ? shown.reading->result.rois() : std::vector<RoiResult>();
  present_summary(rois, common_flags(rois));
  present_rows(rois, common_flags(rois));
  present_threshold();
  present_current();
}

void ResultsView::present_summary(const std::vector<RoiResult> &rois, roirisk_flags common) {
  for (QLabel *label : {any_, advice_, notes_}) label->clear();
  if (shown_.reading) {
    const Result &result = shown_.reading->result;
    const QString positive = class_name(*shown_.model, ROIRISK_LABEL_POSITIVE);
    any_->setText(tr("Chance that any lesion is %1: %2").arg(positive, from(result.any_positive_text())));

    std::optional<size_t> best;
    const auto &values = shown_.reading->biopsy_values;
    for (size_t roi = 0; roi < rois.size(); roi++)
      if (values[roi] > (best ? values[*best] : kLeastBiopsyValue)) best = roi;
    advice_->setText(best ? tr("A biopsy of %1 would help most.").arg(from(shown_.lesions->names()[*best]))
                          : tr("No further biopsy is likely to change a call."));

    QStringList notes = marked(from(flag_texts(common)));
    for (const QString &note : from(result.notes())) notes << sentence(note);
    const QStringList ids = from(shown_.lesions->ids()), entered = entries_.biopsies.keys();
    if (std::any_of(entered.begin(), entered.end(), [&](const QString &id) { return !ids.contains(id); }))
      notes << tr("⚠ A biopsy result is not used, because its lesion has changed or gone. Enter it again.");
    notes_->setText(notes.join('\n'));
  }
  notes_->setHidden(notes_->text().isEmpty());
}

void ResultsView::present_rows(const std::vector<RoiResult> &rois, roirisk_flags common) {
  const QStringList names = shown_.lesions ? from(shown_.lesions->names()) : QStringList();
  const bool is_new = table_->rowCount() == 0;
  table_->setRowCount(names.size());
  for (int row = 0; row < names.size(); row++) {
    if (rois.empty()) {
      for (const int column : {kName, kRisk, kInterval, kCall}) put(table_, row, column, column ? "" : names[row]);
      continue;
    }
    RoiResult roi = rois[row];
    if (roi.label != ROIRISK_LABEL_NONE) roi.flags &= ~common;
    put(table_, row, kName, (QStringList(names[row]) + marked(from(roi.warnings()))).join('\n'));
    put(table_, row, kRisk, from(roi.risk_text()))->setTextAlignment(Qt::AlignCenter);
    put(table_, row, kInterval, roi.is_known() ? tr("biopsy") : from(roi.interval_text()))
        ->setTextAlignment(Qt::AlignCenter);
    QTableWidgetItem *call = put(table_, row, kCall, class_name(*shown_.model, roi.label));
    if (roi.label != ROIRISK_LABEL_NONE)
      call->setData(Qt::DecorationRole, roi.label ? kPositiveColour : kNegativeColour);
  }
  table_->setColumnHidden(kInterval, shown_.model && !shown_.model->integer(ROIRISK_CARD_HAS_INTERVALS));
  if (is_new) table_->scrollToTop();
}

void ResultsView::present_threshold() {
  const QSignalBlocker quiet(threshold_);
  threshold_->setEnabled(shown_.model != nullptr);
  threshold_title_->clear();
  if (!shown_.model) return;
  const double own = 1 - shown_.model->number(ROIRISK_CARD_ALPHA), threshold = entries_.threshold.value_or(own);
  const QString positive = class_name(*shown_.model, ROIRISK_LABEL_POSITIVE);
  threshold_->setValue(qRound(100 * threshold));
  threshold_title_->setText(tr("Call it %1 above %2 (the model's own threshold is %3)")
                                .arg(positive, from(risk_text(threshold)), from(risk_text(own))));
}

void ResultsView::present_current() {
  const int roi = current();
  const bool is_lesion = roi >= 0 && !(shown_.lesions->flags()[roi] & ROIRISK_MEASURED_ENCLOSES);
  const QString id = is_lesion ? current_id() : QString();
  details_->setEnabled(is_lesion);
  name_->setText(roi < 0 ? tr("Choose a lesion to see its reasons, or to enter its biopsy.")
                         : from(shown_.lesions->names()[roi]));
  for (const int32_t label : {ROIRISK_LABEL_NEGATIVE, ROIRISK_LABEL_POSITIVE})
    biopsy_->button(label + kFirstButton)
        ->setText(shown_.model ? class_name(*shown_.model, label).replace('&', "&&") : QString());
  biopsy_->button(entries_.biopsies.value(id, ROIRISK_LABEL_NONE) + kFirstButton)->setChecked(true);
  values_->set_values(entries_.of_lesion.value(id));

  start_->clear();
  reasons_->setRowCount(0);
  if (!is_lesion || !shown_.reading) return;
  const Explanation &explanation = shown_.reading->explanation;
  const double baseline = explanation.baselines()[roi];
  if (std::isnan(baseline)) return;
  const QString average = from(risk_text(1 / (1 + std::exp(-baseline))));
  const QString alone = from(risk_text(explanation.risks_alone()[roi]));
  start_->setText(tr("An average lesion has %1. By its own values this one has %2:").arg(average, alone));
  for (const Reason &reason : reasons(*shown_.model, explanation, roi)) {
    const int row = reasons_->rowCount();
    reasons_->insertRow(row);
    put(reasons_, row, 0, reason.what);
    put(reasons_, row, 1, reason.value);
    put(reasons_, row, 2, effect_text(reason.log_odds));
  }
}

}  // namespace roirisk::qt
