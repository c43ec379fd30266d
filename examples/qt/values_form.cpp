#include "values_form.hpp"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include "wording.hpp"

namespace roirisk::qt {

ValuesForm::ValuesForm() : form_(new QFormLayout(this)) { form_->setContentsMargins({}); }

void ValuesForm::ask_for(const Model *model, Of whose) {
  while (form_->rowCount()) form_->removeRow(0);
  for (size_t feature = 0; model && feature < model->integer(ROIRISK_CARD_FEATURE_COUNT); feature++) {
    const Of own = model->integer(ROIRISK_CARD_FEATURE_PER_PATIENT, feature) ? Of::Patient : Of::Lesion;
    if (own != whose || !model->integer(ROIRISK_CARD_FEATURE_SUPPLIED, feature)) continue;
    const QString name = from(model->text(ROIRISK_CARD_FEATURE_NAME, feature));
    QWidget *field = nullptr;
    if (const QStringList levels = from(model->levels(feature)); levels.empty()) {
      auto *number = new QLineEdit;
      number->setPlaceholderText(tr("not known (%1 to %2 in training)")
                                     .arg(figure(model->number(ROIRISK_CARD_FEATURE_LOWEST, feature)),
                                          figure(model->number(ROIRISK_CARD_FEATURE_HIGHEST, feature))));
      connect(number, &QLineEdit::textEdited, this, [this, name](const QString &text) { emit edited(name, text); });
      field = number;
    } else {
      auto *choice = new QComboBox;
      choice->addItem(tr("not known"), QString());
      for (const QString &level : levels) choice->addItem(level, level);
      connect(choice, qOverload<int>(&QComboBox::activated), this,
              [this, name, choice] { emit edited(name, choice->currentData().toString()); });
      field = choice;
    }
    field->setObjectName(name);
    QLabel *title = plain_label("");
    title->setWordWrap(false);
    title->setText(feature_title(*model, feature));
    form_->addRow(title, field);
  }
}

void ValuesForm::set_values(const Values &values) {
  for (auto *number : findChildren<QLineEdit *>())
    if (const QString text = values.value(number->objectName()); text != number->text()) number->setText(text);
  for (auto *choice : findChildren<QComboBox *>())
    choice->setCurrentIndex(std::max(0, choice->findData(values.value(choice->objectName()))));
}

}  // namespace roirisk::qt
