#include "wording.hpp"

#include <QRegularExpression>
#include <algorithm>
#include <numeric>

namespace roirisk::qt {
namespace {

/// A reader takes in no more than this many at a glance.
constexpr size_t kFeaturesShown = 4;

}  // namespace

QStringList from(const std::vector<std::string> &texts) {
  QStringList list;
  for (const std::string &text : texts) list << from(text);
  return list;
}

QLabel *plain_label(const char *object_name) {
  auto *label = new QLabel;
  label->setObjectName(object_name);
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  // Or one long word would widen the whole panel.
  label->setMinimumWidth(1);
  return label;
}

QString sentence(QString message) {
  return message.left(1).toUpper() + message.mid(1) + (message.endsWith('.') ? "" : ".");
}

QString class_name(const Model &model, int32_t label) {
  static const QRegularExpression code("^(\\P{L}*|true|false|yes|no|y|n)$", QRegularExpression::CaseInsensitiveOption);
  if (label == ROIRISK_LABEL_NONE) return {};
  const QString name = from(model.text(ROIRISK_CARD_CLASS, size_t(label)));
  return !name.contains(code) ? name : label ? QObject::tr("positive") : QObject::tr("negative");
}

QString feature_title(const Model &model, size_t feature) {
  const QString name = from(model.text(ROIRISK_CARD_FEATURE_NAME, feature));
  const QString unit = from(model.text(ROIRISK_CARD_FEATURE_UNIT, feature));
  return unit.isEmpty() ? name : QString("%1 (%2)").arg(name, unit);
}

QString figure(double value) { return QString::number(QString::number(value, 'g', 3).toDouble(), 'g', 7); }

roirisk_flags common_flags(const std::vector<RoiResult> &rois) {
  roirisk_flags common = ~roirisk_flags{ROIRISK_FLAG_KNOWN};
  int count = 0;
  for (const RoiResult &roi : rois)
    if (roi.label != ROIRISK_LABEL_NONE) common &= roi.flags, count++;
  return count > 1 ? common : 0;
}

std::vector<Reason> reasons(const Model &model, const Explanation &explanation, size_t roi) {
  const size_t count = explanation.feature_count();
  const auto all_effects = explanation.feature_effects(), all_values = explanation.feature_values();
  const double *effects = &all_effects[roi * count], *values = &all_values[roi * count];
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return std::abs(effects[a]) > std::abs(effects[b]); });

  const size_t shown = count <= kFeaturesShown + 1 ? count : kFeaturesShown;
  std::vector<Reason> found;
  for (size_t rank = 0; rank < shown; rank++) {
    const size_t feature = order[rank];
    const double value = values[feature];
    const auto level = model.level_name(feature, value);
    const QString text = std::isnan(value) ? QObject::tr("missing") : level ? from(*level) : figure(value);
    found.push_back({feature_title(model, feature), text, effects[feature]});
  }
  if (shown < count) found.push_back({QObject::tr("%1 more values").arg(count - shown), {}, 0});
  for (size_t rank = shown; rank < count; rank++) found.back().log_odds += effects[order[rank]];
  const double others = explanation.from_others()[roi];
  if (!std::isnan(others)) found.push_back({QObject::tr("The other lesions"), {}, others});
  return found;
}

QString effect_text(double log_odds) {
  const double factor = std::exp(std::abs(log_odds));
  if (factor < 1.05) return QObject::tr("changes little");
  const QString times = factor > 100 ? QObject::tr("over 100") : QString::number(factor, 'f', factor < 9.95);
  return (log_odds > 0 ? QObject::tr("▲ raises the odds %1 times") : QObject::tr("▼ lowers the odds %1 times"))
      .arg(times);
}

}  // namespace roirisk::qt
