// Fields for the values that a model needs and no image gives.
#pragma once

#include <QWidget>

#include "work.hpp"

class QFormLayout;

namespace roirisk::qt {

class ValuesForm : public QWidget {
  Q_OBJECT

 public:
  enum class Of { Patient, Lesion };

  ValuesForm();
  /// `model` may be null.
  void ask_for(const Model *model, Of whose);
  void set_values(const Values &values);

 signals:
  void edited(const QString &feature, const QString &text);

 private:
  QFormLayout *form_;
};

}  // namespace roirisk::qt
