#pragma once

// Fits text into the pixels that there are for it.

#include <QStringList>

class QFontMetrics;

namespace understudy {

/// `text` broken into at most `lines` lines of `width`, at spaces or after underscores. What is
/// left over is cut from the middle of the last line, since long names often differ at their ends.
QString fittedText(const QString& text, const QFontMetrics& metrics, int width, int lines = 1);

/// Names along an axis, laid out so that none overlaps another or leaves the picture.
struct NameTicks {
    int step = 1;       ///< Every this many names are shown, from the first.
    int rotation = 0;   ///< In degrees. A turned name ends at its tick.
    QStringList labels; ///< One for each name; empty for those in between.
};

/// The room for names on an axis, in pixels.
struct NameRoom {
    double pitch = 1; ///< From one name to the next.
    int depth = 0;    ///< Away from the axis.
    double lead = 0;  ///< From the picture's left edge to the first name.
};

NameTicks fitNamesBelow(const QStringList& names, const QFontMetrics& metrics, NameRoom room);
NameTicks fitNamesBeside(const QStringList& names, const QFontMetrics& metrics, NameRoom room);

} // namespace understudy
