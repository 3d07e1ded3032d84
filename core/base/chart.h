#pragma once

#include <QStringList>

#include <vector>

namespace understudy {

/// One set of marks in a Chart.
struct Series {
    enum class Style { Line, DashedLine, Steps, Points, LineWithPoints, Bars };
    /// The colour of marks that stay in the background, such as real records under samples.
    static constexpr int grey = -2;

    QString name;
    Style style = Style::Line;
    std::vector<double> x;
    std::vector<double> y;
    /// An interval around each y, or both empty: a band for lines, whiskers otherwise.
    std::vector<double> low;
    std::vector<double> high;
    /// An index into the palette; -1 takes the next colour.
    int colour = -1;
};

/// A plot described as data, so that the engine can make one without knowing of widgets.
struct Chart {
    QString title;
    QString xTitle;
    QString yTitle;
    bool logX = false;
    bool logY = false;
    /// When not empty, x = 0, 1, ... stands for these names.
    QStringList categories;
    std::vector<Series> series;
};

/// A grid of values shown as colours. NaN is a cell with no value.
struct HeatMap {
    QString title;
    QString xTitle;
    QString yTitle;
    QString valueTitle;
    QStringList columns;
    QStringList rows;
    std::vector<double> values; ///< Row by row.
};

} // namespace understudy
