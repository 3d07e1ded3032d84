#pragma once

#include <QColor>

class QPalette;

namespace understudy {

enum class Theme { System, Light, Dark };

/// Sets the style, palette and style sheet of the whole application.
void applyTheme(Theme theme);

/// Makes all text, and with it the marks of plots, this many times its usual size.
void setTextScale(double scale);
double textScale();

bool isDark(const QPalette& palette);

/// Colours that stay apart under the common kinds of colour blindness. They repeat after ten.
QColor seriesColour(int index, const QPalette& palette);

/// `share` of `over` on top of `base`.
QColor blend(const QColor& base, const QColor& over, double share);

} // namespace understudy
