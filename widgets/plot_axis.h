#pragma once

#include <QRect>
#include <QStringList>

class QCPAxis;

namespace understudy {

/// What an axis of a PlotCanvas says.
struct AxisWords {
    QString title;
    QStringList names;    ///< When not empty, 0, 1, ... stand for these.
    bool isWhole = false; ///< Only whole numbers make sense on it.
};

/// Gives `axis` the title and the ticks that fit beside `area`, the plot's own part of `picture`.
void fitAxis(QCPAxis& axis, const AxisWords& words, QRect area, QSize picture);

} // namespace understudy
