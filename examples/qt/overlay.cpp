#include "overlay.hpp"

#include <QPainterPath>
#include <algorithm>

#include "wording.hpp"

namespace roirisk::qt {
namespace {

/// How many captions fit down one margin at full size.
constexpr int kCaptionRows = 30;
/// The share of the width that a lesion's name may take.
constexpr double kNameWidth = 0.17;
constexpr double kLeastSlant = 0.2, kSteepCost = 100;
constexpr int kTidyingPasses = 8;

struct Outlined {
  QPainterPath edges;
  QString name, risk;
  QColor colour;
  bool is_current;
  QPointF centre;
};

std::vector<Outlined> outlined(const Shown &shown, const Image &slice, const QTransform &scale, int current) {
  std::vector<Outlined> found;
  const auto rois = shown.reading->result.rois();
  const roirisk_flags said_elsewhere = common_flags(rois) | ROIRISK_FLAG_KNOWN;
  const QStringList names = from(shown.lesions->names());
  for (int at = 0; at < names.size(); at++) {
    const RoiResult &roi = rois[at];
    if (roi.flags & ROIRISK_FLAG_ENCLOSES) continue;
    QPainterPath edges;
    for (const auto &loop : shown.lesions->edges(at, slice)) {
      QPolygonF points;
      for (const auto &[column, row] : loop) points << QPointF(column, row);
      edges.addPolygon(scale.map(points));
    }
    const QColor colour = roi.label == ROIRISK_LABEL_NONE ? Qt::white : roi.label ? kPositiveColour : kNegativeColour;
    const QString risk = from(roi.risk_text()) + (roi.flags & ~said_elsewhere ? " ⚠" : "");
    if (!edges.isEmpty())
      found.push_back({edges, names[at], risk, colour, at == current, edges.boundingRect().center()});
  }
  return found;
}

/// A dark rim keeps it legible on any image.
void stroke(QPainter &painter, const QPainterPath &path, const QColor &colour, double width, double rim) {
  painter.strokePath(path, QPen(Qt::black, width + 2 * rim, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.strokePath(path, QPen(colour, width));
}

/// The boxes down both margins that hide no lesion, or all of them if those are too few.
std::vector<QRectF> free_places(const std::vector<Outlined> &lesions, QSizeF window, QSizeF caption) {
  std::vector<QRectF> all, free;
  for (const double left : {0.0, window.width() - caption.width()})
    for (double top = 0; top + caption.height() <= window.height() + 1; top += caption.height())
      all.emplace_back(QPointF(left, top), caption);
  std::copy_if(all.begin(), all.end(), std::back_inserter(free), [&](const QRectF &place) {
    return std::none_of(lesions.begin(), lesions.end(),
                        [&](const Outlined &lesion) { return lesion.edges.boundingRect().intersects(place); });
  });
  return free.size() < lesions.size() ? all : free;
}

/// Where a line leaves a caption.
QPointF inner_end(const QRectF &place) { return {place.left() > 0 ? place.left() : place.right(), place.center().y()}; }

/// Puts each lesion's place at the lesion's own index. Swaps that shorten the lines also uncross them.
void share_out(std::vector<QRectF> &places, const std::vector<Outlined> &lesions) {
  const auto length = [&](size_t lesion, size_t place) {
    if (lesion >= lesions.size()) return 0.0;
    const QLineF line(inner_end(places[place]), lesions[lesion].centre);
    const double inwards = places[place].left() > 0 ? -line.dx() : line.dx();
    // A steeper line would run along the other captions, or under them.
    const bool is_beside = lesions[lesion].edges.boundingRect().intersects(
        places[place].adjusted(0, -places[place].height(), 0, places[place].height()));
    return line.length() * (is_beside || inwards > kLeastSlant * std::abs(line.dy()) ? 1 : kSteepCost);
  };
  for (int pass = 0; pass < kTidyingPasses; pass++)
    for (size_t a = 0; a < lesions.size(); a++)
      for (size_t b = a + 1; b < places.size(); b++)
        if (length(a, b) + length(b, a) < length(a, a) + length(b, b)) std::swap(places[a], places[b]);
}

QPainterPath leader(QPointF start, const QPainterPath &edges) {
  const QPolygonF points = edges.toFillPolygon();
  const auto is_nearer = [&](QPointF a, QPointF b) { return QLineF(start, a).length() < QLineF(start, b).length(); };
  QPainterPath line(start);
  line.lineTo(*std::min_element(points.begin(), points.end(), is_nearer));
  return line;
}

}  // namespace

void draw_lesions(QPainter &painter, const Shown &shown, const Image &slice, QSize pixels, int current) {
  if (!shown.reading) return;
  const QSizeF window = painter.window().size();
  const auto scale = QTransform::fromScale(window.width() / pixels.width(), window.height() / pixels.height());
  const auto lesions = outlined(shown, slice, scale, current);
  const double height = window.height() / std::max<double>(kCaptionRows, lesions.size() / 2 + 1);
  QFont font = painter.font();
  font.setPixelSize(std::max(1, int(0.72 * height)));
  const QFontMetricsF metrics(font);
  QStringList texts;
  double widest = 0;
  for (const Outlined &lesion : lesions) {
    texts << metrics.elidedText(lesion.name, Qt::ElideRight, kNameWidth * window.width()) + "  " + lesion.risk;
    widest = std::max(widest, metrics.horizontalAdvance(texts.back()));
  }
  auto places = free_places(lesions, window, {widest + height / 2, height});
  share_out(places, lesions);

  const double line = window.width() / 600;
  for (size_t at = 0; at < lesions.size(); at++)
    stroke(painter, leader(inner_end(places[at]), lesions[at].edges), lesions[at].colour, line, line / 2);
  for (size_t at = 0; at < lesions.size(); at++) {
    const Outlined &lesion = lesions[at];
    stroke(painter, lesion.edges, lesion.colour, line * (lesion.is_current ? 3.5 : 1.5), line / 2);
    const QRectF box = places[at].adjusted(0, line, 0, -line);
    painter.fillRect(box, Qt::black);
    font.setUnderline(lesion.is_current);
    QPainterPath text;
    text.addText(box.left() + height / 4, box.center().y() + metrics.capHeight() / 2, font, texts[int(at)]);
    painter.fillPath(text, lesion.colour);
  }
}

}  // namespace roirisk::qt
