#pragma once

#include "widgets/plot_view.h"

#include <map>
#include <optional>

namespace understudy {

/// The drawing half of PlotView, which with plot_axis.h is the only code that knows QCustomPlot.
class PlotCanvas {
public:
    struct Hit {
        int series = 0;
        int point = 0;
    };

    /// It takes its colours and font from `owner`, which also owns widget().
    explicit PlotCanvas(QWidget* owner);

    QWidget* widget() const;
    /// `chart` and `extras` must stay as they are until the next draw(). An `isolated` series,
    /// unless it is -1, is drawn alone with the marks of its colour, over any grey series.
    void draw(const Chart& chart, const PlotExtras& extras, bool keepAxes, int isolated);
    void draw(const HeatMap& map);
    /// A note in the corner of the picture.
    void setStamp(const QString& text);

    /// Whether the axes were zoomed or dragged since they last showed everything.
    bool wasMoved() const;
    void zoom(double factor);
    /// Moves the view right and down by these fractions of its size.
    void pan(double right, double down);

    QPointF toPixel(QPointF point) const;
    std::optional<Hit> pointAt(const Chart& chart, QPoint pixel) const;
    std::optional<int> markAt(const std::vector<PlotMark>& marks, QPoint pixel) const;
    /// The column as x, and the row as y.
    std::optional<QPoint> cellAt(const HeatMap& map, QPoint pixel) const;

    /// By the index of the series.
    std::map<int, QRect> legendPlaces() const;

    QByteArray png(QSize size) const;
    QByteArray pdf(QSize size) const;

private:
    class Plot;

    bool hides(const Series& series, int index) const;
    bool hides(const PlotMark& mark) const;

    Plot* m_plot;
    int m_isolated = -1;
    int m_isolatedColour = 0;
};

} // namespace understudy
