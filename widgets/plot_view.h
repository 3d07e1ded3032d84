#pragma once

#include "core/base/chart.h"

#include <QImage>
#include <QWidget>

#include <functional>
#include <memory>

class QLabel;

namespace understudy {

class PlotCanvas;

/// A point that stands out from a chart's series, such as a cluster's centre.
struct PlotMark {
    double x = 0;
    double y = 0;
    double xx = 0; ///< A covariance, drawn as an ellipse at two standard deviations.
    double xy = 0;
    double yy = 0;
    int colour = 0;
    QString text; ///< Its tooltip.
    bool selected = false;
    QImage image; ///< Drawn in place of its dot, where there is room.
};

/// How to draw a chart, beyond what it says itself.
struct PlotExtras {
    std::vector<PlotMark> marks;
    /// Draws every series of points as fine dots, which otherwise only large ones are.
    bool fineDots = false;
    /// Keeps the axes where they are, even if the user has not moved them.
    bool keepAxes = false;
};

/// Shows a Chart or a HeatMap. The wheel and the + and - keys zoom, dragging and the arrow keys
/// move, and a double click or Home shows everything. A click in the legend shows that
/// series alone, and another shows all again. The context menu does that too, and saves the plot.
///
/// It needs a QApplication but no display, and save() works on a view that was never shown.
class PlotView : public QWidget {
    Q_OBJECT

public:
    explicit PlotView(QWidget* parent = nullptr);
    ~PlotView() override;

    /// A series without a name stays out of the legend. A zoom that the user chose is kept while
    /// the titles stay the same, so points can be added as they arrive.
    void setChart(Chart chart, PlotExtras extras = {});
    void setHeatMap(HeatMap map);
    /// Shows `message` in place of a plot.
    void clear(const QString& message = {});
    const Chart& chart() const { return m_chart; }

    /// Marks the picture, and so every saved one, as being for the data holder only.
    void setHolderOnly(bool holderOnly);
    /// Whether the plot may be saved, as it may at first.
    void setSavable(bool savable) { m_savable = savable; }
    /// Shows one series alone, or all for -1. That lasts while the titles and its name stay.
    void isolate(int series);
    int isolated() const { return m_isolated; }
    /// The middle of a series' entry in the legend.
    QPoint positionInLegend(int series) const;
    void resetZoom();
    /// Where a point of the chart lies in this widget.
    QPoint positionOf(double x, double y) const;
    /// The tooltip at a position in this widget, as plain text.
    QString textAt(QPoint position) const;

    /// Writes a .png, .pdf or .csv file, whole or not at all. Throws Error.
    void save(const QString& path, QSize size = {900, 560});

    QSize sizeHint() const override { return {480, 320}; }

signals:
    void pointClicked(int series, int point);
    void markClicked(int mark);
    void isolatedChanged(int series);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void changeEvent(QEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void draw(bool keepAxes);
    void click(QPoint position);
    /// The series whose entry in the legend lies there, or -1.
    int legendEntryAt(QPoint position) const;
    void askAndSave(const QString& extension);

    Chart m_chart;
    PlotExtras m_extras;
    HeatMap m_map;
    bool m_showsMap = false;
    bool m_holderOnly = false;
    bool m_savable = true;
    int m_isolated = -1;
    QPoint m_pressed;

    std::unique_ptr<PlotCanvas> m_canvas;
    QLabel* m_message;
};

/// One row for each point, or each cell. No text in it can run as a spreadsheet's formula.
QByteArray toCsv(const Chart& chart);
QByteArray toCsv(const HeatMap& map);

} // namespace understudy
