#include "widgets/plot_axis.h"

#include "widgets/text_fit.h"

#include <qcustomplot.h>

namespace understudy {
namespace {

/// Ticks that were worked out beforehand.
class FixedTicker : public QCPAxisTickerText {
public:
    void add(double tick) { addTick(tick, label(tick)); }
    static QString label(double tick) { return QString::number(tick, 'g', 7); }
};

/// The pixels along the axis that a number needs to stand clear of the next.
double roomFor(double tick, const QCPAxis& axis) {
    const QFontMetrics metrics(axis.tickLabelFont());
    return axis.orientation() == Qt::Horizontal
               ? metrics.horizontalAdvance(FixedTicker::label(tick)) + 0.8 * metrics.height()
               : 1.3 * metrics.height();
}

/// At the least step of 1, 2 or 5 times a power of ten that leaves room.
void addEvenTicks(FixedTicker& ticker, const QCPAxis& axis, int length, bool isWhole) {
    constexpr double mostSteps = 9;
    const QCPRange range = axis.range();
    const double least = std::max(range.size() / mostSteps, isWhole ? 1.0 : 0.0);
    const double power = std::pow(10, std::floor(std::log10(least)));
    for (const double factor : {1, 2, 5, 10, 20, 50, 100}) {
        const double step = factor * power;
        const double first = std::ceil(range.lower / step);
        std::vector<double> ticks;
        for (int index = 0; index <= mostSteps && (first + index) * step <= range.upper; ++index)
            ticks.push_back((first + index) * step + 0.0); // The sum turns −0 into 0.
        const auto fits = [&](double tick) {
            return roomFor(tick, axis) <= length * step / range.size();
        };
        if (step < least || !std::ranges::all_of(ticks, fits))
            continue;
        for (const double tick : ticks)
            ticker.add(tick);
        return;
    }
}

/// At 1, 2 and 5 times the powers of ten, or at as many of those powers as there is room for.
void addLogTicks(FixedTicker& ticker, const QCPAxis& axis, int length) {
    const QCPRange range = axis.range();
    const double decades = std::log10(range.upper / range.lower);
    const int first = qFloor(std::log10(range.lower));
    const int last = qCeil(std::log10(range.upper));
    const double need =
        std::max({roomFor(std::pow(10, first), axis), roomFor(std::pow(10, last), axis),
                  roomFor(std::pow(10, std::clamp(-4, first, last)), axis)});
    const double decade = length / decades;
    const int step = qCeil(need / decade);
    const bool isFine = decades < 3.3 && decade * std::log10(2) >= need;
    for (int power = first; power <= last; ++power) {
        if (power % step == 0)
            ticker.add(std::pow(10, power));
        for (const double factor : {2, 5}) {
            if (isFine)
                ticker.add(factor * std::pow(10, power));
        }
    }
}

void addNames(FixedTicker& ticker, QCPAxis& axis, const QStringList& names, QRect area,
              QSize picture) {
    constexpr double smallestLetters = 0.72;
    const bool isBelow = axis.orientation() == Qt::Horizontal;
    const double pitch = (isBelow ? area.width() : area.height()) / axis.range().size();
    // Smaller letters let more of many names stay.
    QFont font = axis.tickLabelFont();
    const double scale = pitch / (QFontMetrics(font).height() + 1);
    if (scale < 1)
        font.setPointSizeF(font.pointSizeF() * std::max(scale, smallestLetters));
    const QFontMetrics metrics(font);
    const NameTicks ticks = isBelow
                                ? fitNamesBelow(names, metrics,
                                                {pitch, picture.height() * 3 / 10,
                                                 area.left() - axis.range().lower * pitch})
                                : fitNamesBeside(names, metrics, {pitch, picture.width() * 3 / 10});
    axis.setTickLabelFont(font);
    axis.setTickLabelRotation(ticks.rotation);
    for (int index = 0; index < names.size(); index += ticks.step)
        ticker.addTick(index, ticks.labels[index]);
}

} // namespace

void fitAxis(QCPAxis& axis, const AxisWords& words, QRect area, QSize picture) {
    const int length =
        std::max(20, axis.orientation() == Qt::Horizontal ? area.width() : area.height());
    const QFontMetrics metrics(axis.labelFont());
    axis.setLabel(fittedText(words.title, metrics, length + metrics.height(), 2));
    axis.setTickLabelFont(axis.labelFont());
    axis.setTickLabelRotation(0);
    // Powers of ten are set as such, but a name like "1e5" must stay as it is.
    axis.setNumberFormat(words.names.isEmpty() ? "gb" : "g");
    const auto ticker = QSharedPointer<FixedTicker>::create();
    if (!words.names.isEmpty())
        addNames(*ticker, axis, words.names, area, picture);
    else if (axis.scaleType() == QCPAxis::stLogarithmic && axis.range().lower > 0 &&
             axis.range().upper > 5 * axis.range().lower)
        addLogTicks(*ticker, axis, length);
    else
        addEvenTicks(*ticker, axis,
                     axis.scaleType() == QCPAxis::stLogarithmic ? length / 2 : length,
                     words.isWhole);
    axis.setTicker(ticker);
}

} // namespace understudy
