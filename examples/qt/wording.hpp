// The panel's own words. Those for risks and flags are the library's.
#pragma once

#include <QLabel>

#include "work.hpp"

namespace roirisk::qt {

inline QString from(const std::string &text) { return QString::fromStdString(text); }
QStringList from(const std::vector<std::string> &texts);

/// A label that wraps, and never takes a name for markup.
QLabel *plain_label(const char *object_name);
/// A message or a note of the library's, with a capital and a full stop.
QString sentence(QString message);
/// The class as training spelled it, unless that is a code such as 1 or "yes".
QString class_name(const Model &model, int32_t label);
/// A feature's name, with its unit.
QString feature_title(const Model &model, size_t feature);
/// Three significant figures, with no exponent for everyday sizes.
QString figure(double value);
/// The warnings that several lesions all have, which are said once.
roirisk_flags common_flags(const std::vector<RoiResult> &rois);

struct Reason {
  QString what, value;
  double log_odds;
};

/// What takes a lesion from the average one to its own risk: the strongest features, the rest, and the other lesions.
std::vector<Reason> reasons(const Model &model, const Explanation &explanation, size_t roi);
/// Such as "raises the odds 3.2 times".
QString effect_text(double log_odds);

}  // namespace roirisk::qt
