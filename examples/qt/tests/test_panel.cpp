// Uses the panel as a reader would, on the folder ROIRISK_SYNTHETIC that synthetic.py wrote.
#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>
#include <QScrollBar>
#include <QSlider>
#include <QTabWidget>
#include <QTableWidget>
#include <QtTest>

#include "overlay.hpp"
#include "panel.hpp"
#include "wording.hpp"

using namespace roirisk;
using namespace roirisk::qt;

namespace {

enum Column { kName, kRisk, kInterval, kCall };

QString data(const QString &path) { return qEnvironmentVariable("ROIRISK_SYNTHETIC") + '/' + path; }

Study study_in(const QString &folder) {
  Study study{folder, "Patient " + folder, "A study", {}, {{"seg", "Lesions", {data(folder + "/lesions.dcm")}}}, {}};
  for (const QString map : {"bf", "bv", "mtt", "ps", "haf"}) {
    study.images.push_back({folder + map, map + " map", {}});
    for (const QFileInfo &file : QDir(data(folder + '/' + map)).entryInfoList(QDir::Files))
      study.images.back().files << file.filePath();
  }
  return study;
}

/// A column of the table that the command printed.
QStringList printed(const QString &file, const QString &column) {
  QFile table(data(file));
  table.open(QFile::ReadOnly);
  const int place = QString(table.readLine()).trimmed().split(',').indexOf(column);
  QStringList cells;
  while (!table.atEnd()) cells << QString(table.readLine()).trimmed().section(',', place, place);
  return cells;
}

QStringList percents(const QString &file, const QString &column = "risk") {
  QStringList texts;
  for (const QString &cell : printed(file, column)) texts << QString("%1%").arg(qRound(100 * cell.toDouble()));
  return texts;
}

}  // namespace

class TestPanel : public QObject {
  Q_OBJECT

  std::unique_ptr<Panel> panel;

  template <class Widget>
  Widget *part(const QString &name) {
    auto *found = panel->findChild<Widget *>(name);
    if (!found) qFatal("the panel has no %s", qPrintable(name));
    return found;
  }
  QString text(const char *name) { return part<QLabel>(name)->text(); }
  QTableWidget *table() { return part<QTableWidget>("lesions"); }
  QStringList column(int column, const char *name = "lesions") {
    QStringList cells;
    const auto *table = part<QTableWidget>(name);
    for (int row = 0; row < table->rowCount(); row++) cells << table->item(row, column)->text();
    return cells;
  }
  bool shows_risks() { return panel->shown().reading || !column(kRisk).join("").isEmpty() || !text("any").isEmpty(); }

  void settle() {
    QVERIFY(QTest::qWaitFor([&] { return !panel->is_busy(); }, 60000));
  }
  void press(const char *name) {
    part<QAbstractButton>(name)->click();
    settle();
  }
  void choose(const QString &name, const QString &entry) {
    auto *choice = part<QComboBox>(name);
    choice->setCurrentIndex(choice->findText(entry, Qt::MatchContains));
    emit choice->activated(choice->currentIndex());
    settle();
  }
  void type(const char *name, const char *keys) {
    part<QLineEdit>(name)->selectAll();
    QTest::keyClicks(part<QLineEdit>(name), keys);
    settle();
  }
  void open(const QString &folder, const QString &model = "perfusion") {
    panel->load_model(data(model + ".model"));
    panel->set_study(study_in(folder));
    settle();
  }
  void score(const QString &folder, const QString &model = "perfusion") {
    open(folder, model);
    press("score");
  }

 private slots:
  void init() {
    panel = std::make_unique<Panel>();
    panel->resize(480, 900);
    panel->show();
  }
  void cleanup() { panel.reset(); }

  void shows_the_commands_risks_before_and_after_a_biopsy() {
    score("study");
    QCOMPARE(text("patient"), "Patient study\nA study");
    QCOMPARE(column(kName), printed("before.csv", "roi"));
    QCOMPARE(column(kRisk), percents("before.csv"));
    QCOMPARE(column(kCall), printed("before.csv", "label"));
    QCOMPARE(column(kInterval)[2],
             percents("before.csv", "risk_low")[2] + " to " + percents("before.csv", "risk_high")[2]);
    QVERIFY(!text("any").endsWith("100%") && text("advice").contains("Lesion 3"));

    table()->selectRow(2);
    press("biopsy 1");
    QCOMPARE(column(kRisk), percents("after.csv"));
    QVERIFY(column(kRisk)[2] == "100%" && column(kRisk)[3] != percents("before.csv")[3]);
    QVERIFY(column(kInterval)[2] == "biopsy" && text("any").endsWith("100%") && !text("advice").contains("Lesion 3"));
    press("biopsy -1");
    QCOMPARE(column(kRisk), percents("before.csv"));
  }

  void the_threshold_moves_the_calls_and_not_the_risks() {
    score("study");
    part<QSlider>("threshold")->setValue(1);
    settle();
    QCOMPARE(column(kCall).count("tumour"), 5);
    QCOMPARE(column(kRisk), percents("before.csv"));
    QVERIFY(text("threshold title").contains("above 1%"));
  }

  void the_reasons_add_up_to_the_risk() {
    score("study");
    table()->selectRow(0);
    const Reading &reading = *panel->shown().reading;
    double sum = reading.explanation.baselines()[0];
    for (const Reason &reason : reasons(*panel->shown().model, reading.explanation, 0)) sum += reason.log_odds;
    QVERIFY(std::abs(1 / (1 + std::exp(-sum)) - reading.result.risks()[0]) < 1e-9);
    QVERIFY(column(0, "reasons").last() == "The other lesions" && column(2, "reasons")[0].contains("raises"));
  }

  void asks_for_clinical_values() {
    score("study", "clinical");
    QVERIFY(text("notes").contains("values are missing"));
    type("age", "75");
    for (int row = 0; row < 5; row++) {
      table()->selectRow(row);
      QCOMPARE(part<QComboBox>("margin")->currentText(), "not known");
      choose("margin", row == 2 ? "irregular" : "smooth");
    }
    QCOMPARE(column(kRisk), percents("clinical.csv"));
    QCOMPARE(text("notes"), "");
    table()->selectRow(2);
    QVERIFY(column(1, "reasons").contains("irregular"));

    for (const char *mistake : {"7,500", "old", "75000000"}) {
      type("age", mistake);
      QVERIFY2(!shows_risks() && text("status").contains("age"), mistake);
    }
    type("age", "75");
    QCOMPARE(column(kRisk), percents("clinical.csv"));
  }

  void nothing_passes_to_the_next_patient() {
    score("study", "clinical");
    const QStringList untouched = column(kRisk);
    type("age", "75");
    table()->selectRow(2);
    choose("margin", "irregular");
    press("biopsy 1");
    // The same files, so that even the lesions' IDs are the same.
    Study next = study_in("study");
    next.patient = "Another";
    panel->set_study(next);
    QVERIFY(!shows_risks() && text("patient").startsWith("Another") && part<QLineEdit>("age")->text().isEmpty());
    press("score");
    QCOMPARE(column(kRisk), untouched);
  }

  void a_change_of_images_clears_the_risks_and_keeps_the_biopsy() {
    score("study");
    table()->selectRow(2);
    press("biopsy 1");
    panel->set_study(study_in("study"));
    QVERIFY(!shows_risks() && !part<QPushButton>("save")->isEnabled());
    press("score");
    QCOMPARE(column(kRisk), percents("after.csv"));
    choose("map bv", "bf map");
    QVERIFY(!shows_risks() && !part<QPushButton>("score")->isEnabled() && text("status").contains("same series"));
  }

  void scores_the_readers_spheres() {
    open("study");
    choose("outlines", "spheres");
    QVERIFY(!part<QPushButton>("score")->isEnabled());
    panel->set_spheres({{"Large", {-62, -62, 0}, 10}, {"Small", {32, -52, 0}, 8}});
    press("score");
    QCOMPARE(column(kCall), (QStringList{"tumour", "benign"}));
    table()->selectRow(1);
    press("biopsy 1");
    panel->set_spheres({{"Large", {-62, -62, 0}, 10}, {"Small", {-26, -8, 0}, 8}});
    QVERIFY(!shows_risks());
    press("score");
    QVERIFY(column(kRisk)[1] != "100%" && text("notes").contains("biopsy result is not used"));
    table()->selectRow(1);
    press("biopsy 1");
    QVERIFY(column(kRisk)[1] == "100%" && text("notes").isEmpty());
  }

  void work_that_is_cancelled_or_overtaken_shows_nothing() {
    open("study");
    const std::function<void()> interruptions[] = {[&] { part<QPushButton>("cancel")->click(); },
                                                   [&] { panel->set_study(study_in("crowded")); }};
    for (const auto &interrupt : interruptions) {
      part<QPushButton>("score")->click();
      QVERIFY(panel->is_busy() && part<QPushButton>("cancel")->isVisible());
      // Long enough, as a rule, for the answer to be waiting in the queue.
      QThread::msleep(1000);
      interrupt();
      QTest::qWait(300);
      QVERIFY(!panel->shown().lesions && !shows_risks() && part<QPushButton>("score")->isEnabled());
    }
    press("score");
    QCOMPARE(table()->rowCount(), 20);
    // The panel is destroyed while it works.
    part<QPushButton>("score")->click();
  }

  void a_cancelled_job_is_told_to_stop() {
    Worker worker;
    std::atomic<bool> has_started{false}, has_stopped{false};
    const auto job = [&](const Watcher &watcher) {
      while (watcher(0.5) == Progress::Continue) has_started = true;
      return has_stopped = true;
    };
    worker.start(
        job, [](auto) { QFAIL("an answer"); }, [](const QString &) { QFAIL("a failure"); });
    QTRY_VERIFY(has_started && worker.share_done() == 0.5);
    worker.cancel();
    QTRY_VERIFY(has_stopped);
    QCoreApplication::processEvents();
  }

  void bad_input_says_its_cause() {
    panel->load_model(data("cohort.csv"));
    settle();
    QVERIFY(text("status").contains("not a roirisk model") && !part<QPushButton>("score")->isEnabled());
    open("study");
    Study broken = study_in("study");
    broken.images[0].files[0] = data("absent.dcm");
    panel->set_study(broken);
    press("score");
    QVERIFY(text("status").contains("absent.dcm") && !shows_risks());
    broken = study_in("study");
    broken.outlines = study_in("crowded").outlines;
    panel->set_study(broken);
    press("score");
    QVERIFY2(text("status").contains("patient", Qt::CaseInsensitive) && !shows_risks(), qPrintable(text("status")));
  }

  void saves_the_report() {
    const QTemporaryDir folder;
    score("study");
    panel->save_report(folder.filePath("absent/report.dcm"));
    settle();
    QVERIFY(text("status").contains("not saved") && shows_risks());
    panel->save_report(folder.filePath("report.dcm"));
    settle();
    QFile file(folder.filePath("report.dcm"));
    QVERIFY(file.open(QFile::ReadOnly));
    const QByteArray bytes = file.readAll();
    QVERIFY(bytes.mid(128, 4) == "DICM" && bytes.contains("Synthetic^Phantom") && bytes.contains("Lesion 5"));
  }

  void long_names_hide_no_risk_and_are_not_markup() {
    score("crowded");
    table()->selectRow(17);
    QTest::qWait(50);
    QVERIFY(panel->width() == 480 && table()->horizontalScrollBar()->maximum() == 0);
    QVERIFY(table()->mapTo(panel.get(), table()->rect().topRight()).x() < 480);
    QVERIFY(text("lesion").startsWith("<b>") && table()->item(17, kName)->toolTip().contains("&lt;b&gt;"));
    for (const QLabel *label : panel->findChildren<QLabel *>())
      QVERIFY(label->textFormat() == Qt::PlainText || !label->text().contains('<'));
    QVERIFY(column(kName)[18].contains("unlike the lesions in training") && column(kName)[18].contains("overlaps"));
    QVERIFY(text("notes").contains("more lesions") && !column(kName).join("").contains("more lesions"));
  }

  void draws_each_lesion_in_the_colour_of_its_call() {
    score("study");
    Image slice(ROIRISK_PIXEL_UINT8, 340, 340);
    slice.set_affine(ROIRISK_SPACE_LPS, {1, 0, 0, -169.5, 0, 1, 0, -169.5, 0, 0, 1, 0});
    QImage picture(1360, 1360, QImage::Format_ARGB32);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    draw_lesions(painter, panel->shown(), slice, {340, 340}, -1);
    const auto has_below = [&](int x_mm, int y_mm, int radius_mm, const QColor &colour) {
      for (int step = -8; step <= 8; step++)
        if (picture.pixelColor(4 * (170 + x_mm), 4 * (170 + y_mm + radius_mm) + step) == colour) return true;
      return false;
    };
    QVERIFY(has_below(-62, -62, 17, kPositiveColour) && has_below(32, -52, 13, kNegativeColour));
  }

  void a_series_is_proposed_only_if_it_alone_fits() {
    const std::vector<Series> series = {
        {"1", "Blood flow (CT series 1)", {}}, {"2", "ax_ADC", {}}, {"3", "T2 axial", {}}, {"4", "T2 coronal", {}}};
    const auto likely = [&](const char *map) { return likely_series(map, series); };
    QVERIFY(likely("bf") == 0 && likely("blood_flow") == 0 && likely("adc") == 1);
    QVERIFY(likely("t2") == -1 && likely("ct") == -1 && likely("dc") == -1);
  }
};

QTEST_MAIN(TestPanel)
#include "test_panel.moc"
