#include "widgets/text_fit.h"

#include <QFontMetrics>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace understudy {
namespace {

constexpr int gapBetweenNames = 8;

NameTicks ticksEvery(double need, const NameRoom& room, int rotation, const QStringList& names,
                     const std::function<QString(qsizetype)>& label) {
    const double step = std::ceil(need / std::max(room.pitch, 1e-3));
    NameTicks ticks{std::max(1, static_cast<int>(step)), rotation, QStringList(names.size())};
    for (qsizetype index = 0; index < names.size(); index += ticks.step)
        ticks.labels[index] = label(index);
    return ticks;
}

} // namespace

QString fittedText(const QString& text, const QFontMetrics& metrics, int width, int lines) {
    constexpr int longestMeasured = 400;
    QString rest = text.simplified().left(longestMeasured);
    QStringList result;
    while (result.size() + 1 < lines && metrics.horizontalAdvance(rest) > width) {
        qsizetype cut = 0;
        for (qsizetype end = 1; end < rest.size(); ++end) {
            if (rest[end] != ' ' && rest[end - 1] != '_')
                continue;
            if (metrics.horizontalAdvance(rest.left(end)) > width)
                break;
            cut = end;
        }
        if (cut == 0)
            break;
        result << rest.left(cut);
        rest = rest.mid(cut).trimmed();
    }
    if (metrics.horizontalAdvance(rest) > width)
        rest = metrics.elidedText(rest, Qt::ElideMiddle, width);
    return (result << rest).join('\n');
}

NameTicks fitNamesBelow(const QStringList& names, const QFontMetrics& metrics, NameRoom room) {
    const int height = metrics.height();
    const int across = static_cast<int>(std::min(room.pitch, 1e4)) - gapBetweenNames;
    const int lines = std::clamp(room.depth / height, 1, 3);
    const auto level = [&](qsizetype index) {
        return fittedText(names[index], metrics, across, lines);
    };
    const bool areWhole = std::ranges::all_of(names, [&](const QString& name) {
        const QString fitted = fittedText(name, metrics, across, across < 2 * height ? 1 : lines);
        return fitted.simplified().remove(' ') == name.simplified().remove(' ');
    });
    const double slanted = room.depth * std::numbers::sqrt2 - height;
    if (areWhole || (across >= 4 * height && across * lines >= slanted))
        return ticksEvery(0, room, 0, names, level);

    int widest = 0;
    for (const QString& name : names)
        widest = std::max(widest, metrics.horizontalAdvance(name));
    if (widest <= 2 * height)
        return ticksEvery(widest + gapBetweenNames, room, 0, names,
                          [&](qsizetype index) { return names[index].simplified(); });
    if (room.pitch < height * std::numbers::sqrt2)
        return ticksEvery(height, room, -90, names, [&](qsizetype index) {
            return fittedText(names[index], metrics, room.depth);
        });
    return ticksEvery(0, room, -45, names, [&](qsizetype index) {
        const double toEdge = room.lead + static_cast<double>(index) * room.pitch;
        const double length = std::min(slanted, (toEdge - height) * std::numbers::sqrt2);
        return fittedText(names[index], metrics, static_cast<int>(std::max(length, 0.0)));
    });
}

NameTicks fitNamesBeside(const QStringList& names, const QFontMetrics& metrics, NameRoom room) {
    return ticksEvery(metrics.height(), room, 0, names, [&](qsizetype index) {
        return fittedText(names[index], metrics, room.depth);
    });
}

} // namespace understudy
