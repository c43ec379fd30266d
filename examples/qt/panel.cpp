#include "panel.hpp"

#include <QBoxLayout>
#include <QFileDialog>
#include <QProgressBar>
#include <QPushButton>
#include <QScrollArea>
#include <QTabWidget>

#include "wording.hpp"

namespace roirisk::qt {
namespace {

enum Tab { kSetUp, kResults };

/// Quicker work replaces the risks with no flicker. Slower work takes the old ones away, and shows its progress.
constexpr int kPatienceMs = 150;

QPushButton *new_button(const QString &text, const char *object_name) {
  auto *button = new QPushButton(text);
  button->setObjectName(object_name);
  return button;
}

QScrollArea *scrolling(QWidget *page) {
  auto *area = new QScrollArea;
  area->setWidget(page);
  area->setWidgetResizable(true);
  area->setFrameShape(QFrame::NoFrame);
  return area;
}

QString describe(const Model &model) {
  const QString name = from({model.text(ROIRISK_CARD_NAME), model.text(ROIRISK_CARD_VERSION)}).join(' ').trimmed();
  const QString trained = Panel::tr("%1, trained on %2 patients. %3")
                              .arg(name.isEmpty() ? Panel::tr("An unnamed model") : name,
                                   QString::number(model.integer(ROIRISK_CARD_TRAINING_PATIENTS)),
                                   from(model.text(ROIRISK_CARD_INTENDED_USE)));
  return trained.trimmed();
}

}  // namespace

Panel::Panel(QWidget *parent)
    : QWidget(parent),
      patient_(plain_label("patient")),
      model_(plain_label("model")),
      status_(plain_label("status")),
      tabs_(new QTabWidget),
      sources_(new SourcesForm),
      values_(new ValuesForm),
      results_(new ResultsView(entries_)),
      score_(new_button(tr("&Score"), "score")),
      save_(new_button(tr("Save &report…"), "save")),
      cancel_(new_button(tr("&Cancel"), "cancel")),
      progress_(new QProgressBar) {
  patient_->setStyleSheet("font-weight: bold");
  progress_->setTextVisible(false);
  tabs_->addTab(scrolling(make_set_up()), tr("Set-&up"));
  tabs_->addTab(scrolling(results_), tr("Resu&lts"));
  auto *buttons = new QHBoxLayout;
  for (QWidget *part : std::vector<QWidget *>{score_, save_, progress_, cancel_}) buttons->addWidget(part);
  QLabel *caution = plain_label("caution");
  caution->setText(tr("Research software, not a certified medical device."));
  auto *layout = new QVBoxLayout(this);
  for (QWidget *part : std::vector<QWidget *>{patient_, model_, tabs_, status_}) layout->addWidget(part, part == tabs_);
  layout->addLayout(buttons);
  layout->addWidget(caution);

  connect(score_, &QPushButton::clicked, this, &Panel::measure);
  connect(cancel_, &QPushButton::clicked, this, &Panel::cancel);
  connect(save_, &QPushButton::clicked, this, [this] {
    const auto asked_for = shown_.reading;
    const QString path = QFileDialog::getSaveFileName(this, tr("Save the report"), "report.dcm", "DICOM (*.dcm)");
    // The host may have gone to another patient while the dialog was open.
    if (!path.isEmpty() && shown_.reading == asked_for) save_report(path);
  });
  connect(sources_, &SourcesForm::changed, this, &Panel::clear);
  connect(values_, &ValuesForm::edited, this, [this](const QString &feature, const QString &text) {
    entries_.of_patient[feature] = text;
    score();
  });
  connect(results_, &ResultsView::entries_changed, this, &Panel::score);
  connect(results_, &ResultsView::lesion_chosen, this, &Panel::lesion_chosen);
  connect(&ticker_, &QTimer::timeout, this, &Panel::watch);
  ticker_.setInterval(kPatienceMs);
  use_model(nullptr);
}

QWidget *Panel::make_set_up() {
  auto *page = new QWidget;
  QPushButton *load = new_button(tr("Load a &model…"), "load");
  connect(load, &QPushButton::clicked, this, [this] {
    const QString path = QFileDialog::getOpenFileName(this, tr("Load a model"));
    if (!path.isEmpty()) load_model(path);
  });
  auto *layout = new QVBoxLayout(page);
  for (QWidget *part : std::vector<QWidget *>{load, sources_, values_}) layout->addWidget(part);
  layout->addStretch();
  return page;
}

void Panel::load_model(const QString &path) {
  loader_.start([path](const Watcher &) { return Model::load_file(path.toStdString()); },
                [this](auto model) { use_model(model); }, [this](const QString &message) { fail(message); });
  use_model(nullptr);
}

void Panel::use_model(std::shared_ptr<const Model> model) {
  // Another model may mean other classes and units by the same names.
  entries_ = {};
  shown_.model = std::move(model);
  model_->setText(shown_.model ? describe(*shown_.model) : tr("No model is loaded."));
  values_->ask_for(shown_.model.get(), ValuesForm::Of::Patient);
  set_study(study_);
}

void Panel::set_study(const Study &study) {
  if (study.uid != study_.uid || study.patient != study_.patient || study.uid.isEmpty()) {
    entries_ = {{}, {}, {}, entries_.threshold};
    values_->set_values({});
    spheres_.clear();
  }
  study_ = study;
  const QString patient = study_.patient.isEmpty() ? tr("An unnamed patient") : study_.patient;
  patient_->setText(study_.uid.isEmpty() ? tr("No study is open.") : (patient + '\n' + study_.description).trimmed());
  sources_->ask_for(shown_.model.get(), study_);
  clear();
}

void Panel::set_spheres(const std::vector<Sphere> &spheres) {
  if (std::exchange(spheres_, spheres) != spheres && sources_->uses_spheres()) clear();
}

void Panel::clear() {
  scorer_.cancel();
  shown_ = {shown_.model, nullptr, nullptr};
  message_.clear();
  tabs_->setCurrentIndex(kSetUp);
  present();
}

void Panel::measure() {
  clear();
  const auto job = [model = shown_.model, sources = sources_->sources(spheres_)](const Watcher &watcher) {
    return qt::measure(*model, sources, watcher);
  };
  const auto done = [this](auto lesions) {
    shown_.lesions = lesions;
    tabs_->setCurrentIndex(kResults);
    score();
    present();
  };
  scorer_.start(job, done, [this](const QString &message) { fail(message); });
  present();
}

void Panel::score() {
  if (!shown_.lesions) return;
  const auto job = [model = shown_.model, lesions = shown_.lesions, entries = entries_](const Watcher &watcher) {
    return read(*model, *lesions, entries, watcher);
  };
  const auto done = [this](auto reading) {
    shown_.reading = reading;
    present();
  };
  const auto failed = [this](const QString &message) {
    shown_.reading = nullptr;
    fail(message);
  };
  message_.clear();
  scorer_.start(job, done, failed);
  if (!ticker_.isActive()) ticker_.start();
}

void Panel::save_report(const QString &path) {
  if (!shown_.reading || is_busy()) return fail(tr("the report was not saved, because there are no risks yet"));
  const auto job = [shown = shown_, entries = entries_, map = sources_->map_of(viewed_series_), path](const Watcher &) {
    qt::save_report(*shown.model, *shown.lesions, entries, map, path);
    return path;
  };
  const auto done = [this, patient = study_.patient](auto saved) {
    message_ = tr("The report on %1 was saved as %2").arg(patient, *saved);
    present();
  };
  saver_.start(job, done, [this](const QString &message) { fail(message); });
  present();
}

void Panel::cancel() {
  loader_.cancel();
  scorer_.cancel();
  shown_.reading = nullptr;
  message_ = tr("Cancelled.");
  present();
}

void Panel::fail(const QString &message) {
  message_ = "⚠ " + sentence(message);
  present();
}

void Panel::watch() {
  if (scorer_.is_busy() && shown_.reading) {
    shown_.reading = nullptr;
    present();
  }
  progress_->setValue(qRound(100 * scorer_.share_done()));
}

void Panel::present() {
  const bool can_cancel = loader_.is_busy() || scorer_.is_busy();
  const QString obstacle = !shown_.model          ? tr("Load a model.")
                           : study_.uid.isEmpty() ? tr("Open a study.")
                                                  : sources_->obstacle(spheres_);
  const QString prompt = can_cancel            ? tr("Working…")
                         : !obstacle.isEmpty() ? obstacle
                         : shown_.lesions      ? QString()
                                               : tr("Check the choices above, and press Score.");
  status_->setText(message_.isEmpty() ? prompt : message_);
  score_->setEnabled(obstacle.isEmpty() && !can_cancel);
  save_->setEnabled(shown_.reading && !is_busy());
  progress_->setValue(0);
  progress_->setVisible(can_cancel);
  cancel_->setVisible(can_cancel);
  can_cancel ? ticker_.start() : ticker_.stop();
  tabs_->setTabEnabled(kResults, shown_.lesions != nullptr);
  results_->present(shown_);
  emit shown_changed();
}

}  // namespace roirisk::qt
