#include "widgets/plot_canvas.h"

#include "core/base/error.h"
#include "core/io/files.h"
#include "widgets/dot_raster.h"
#include "widgets/plot_axis.h"
#include "widgets/text_fit.h"
#include "widgets/theme.h"

#include <QBuffer>
#include <QTemporaryDir>
#include <qcustomplot.h>

#include <array>
#include <span>

namespace understudy {
namespace {

using Style = Series::Style;

/// Above this many points, a series of points is drawn as fine dots.
constexpr std::size_t mostMarkers = 1500;
/// How near to a point, in pixels, counts as on it.
constexpr double reach = 12;

QVector<double> toVector(const std::vector<double>& values) {
    QVector<double> result(values.begin(), values.end());
    std::replace_if(
        result.begin(), result.end(), [](double value) { return std::isinf(value); }, qQNaN());
    return result;
}

QColor faded(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

/// A plot keeps the colours that it was drawn with, so they must not be a disabled widget's.
QPalette paletteOf(const QCustomPlot* plot) {
    QPalette palette = plot->parentWidget()->palette();
    palette.setCurrentColorGroup(QPalette::Active);
    return palette;
}

bool isLog(const QCPAxis* axis) {
    return axis->scaleType() == QCPAxis::stLogarithmic;
}

AxisMap mapOf(const QCPAxis* axis, double origin = 0) {
    const QCPRange range = axis->range();
    return AxisMap::through(range.lower, axis->coordToPixel(range.lower) - origin, range.upper,
                            axis->coordToPixel(range.upper) - origin, isLog(axis));
}

/// The span of the values that an axis can show.
struct AxisRange {
    bool logarithmic = false;
    double low = qInf();
    double high = -qInf();

    void add(double value) {
        if (std::isfinite(value) && (!logarithmic || value > 0)) {
            low = std::min(low, value);
            high = std::max(high, value);
        }
    }
    void add(const std::vector<double>& values) {
        for (const double value : values)
            add(value);
    }
    QCPRange padded() const {
        if (low > high)
            return {logarithmic ? 0.1 : 0, 1};
        if (logarithmic) {
            const double factor = low < high ? std::pow(high / low, 0.05) : 2;
            return {low / factor, high * factor};
        }
        const double margin = low < high ? (high - low) * 0.05 : std::max(std::abs(low) / 10, 0.5);
        return {low == 0 && high > 0 ? 0 : low - margin, high + margin};
    }
};

/// Draws what QCustomPlot has no quick way to: fine dots, and marks with their ellipses.
class Overlay : public QCPLayerable {
public:
    explicit Overlay(QCustomPlot* plot) : QCPLayerable(plot, "axes") {}

    std::vector<DotSeries> dots;
    std::vector<PlotMark> marks;
    QString stamp;
    /// Where images were last drawn, each with the point of its mark.
    std::vector<std::pair<QRectF, QPointF>> images;

protected:
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override {
        painter->setAntialiasing(true);
    }
    QRect clipRect() const override { return mParentPlot->axisRect()->rect(); }
    void draw(QCPPainter* painter) override {
        const QRect area = clipRect();
        if (!dots.empty()) {
            const double density = painter->modes().testFlag(QCPPainter::pmVectorized)
                                       ? 3
                                       : painter->deviceTransform().m11();
            painter->setAntialiasing(false);
            painter->drawImage(area, rasteriseDots(dots, mapOf(mParentPlot->xAxis, area.left()),
                                                   mapOf(mParentPlot->yAxis, area.top()),
                                                   area.size(), density));
            painter->setAntialiasing(true);
        }
        for (const PlotMark& mark : marks)
            drawEllipse(painter, mark);
        for (const PlotMark& mark : marks) {
            const double radius = mark.selected ? 7 : marks.size() > 40 ? 3.5 : 5;
            painter->setPen(QPen(palette().color(QPalette::Text), mark.selected ? 2 : 1));
            painter->setBrush(seriesColour(mark.colour, palette()));
            painter->drawEllipse(toPixel(mark.x, mark.y), radius, radius);
        }
        drawImages(painter);
        painter->setFont(mParentPlot->xAxis->labelFont());
        painter->setPen(QColor(isDark(palette()) ? 0xe69f00 : 0x9a6400));
        // Above the axes, where it covers no data.
        painter->setClipping(false);
        painter->drawText(area.right() - painter->fontMetrics().horizontalAdvance(stamp),
                          std::max(area.top() - 3, painter->fontMetrics().ascent()), stamp);
    }

private:
    QPalette palette() const { return paletteOf(mParentPlot); }
    QPointF toPixel(double x, double y) const {
        return {mParentPlot->xAxis->coordToPixel(x), mParentPlot->yAxis->coordToPixel(y)};
    }
    /// An image that would cover another moves aside if there are few. Else it is left out, and
    /// appears on zooming in.
    void drawImages(QCPPainter* painter) {
        static constexpr std::array<QPointF, 9> shifts{
            {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}, {1, -1}, {-1, 1}}};
        const bool areFew = marks.size() <= 20;
        const double side = (areFew ? 40 : 28) * textScale();
        std::vector<const PlotMark*> ordered;
        for (const PlotMark& mark : marks) {
            if (!mark.image.isNull())
                ordered.insert(mark.selected ? ordered.begin() : ordered.end(), &mark);
        }
        images.clear();
        painter->setRenderHint(QPainter::SmoothPixmapTransform);
        painter->setBrush(Qt::NoBrush);
        for (const PlotMark* mark : ordered) {
            QRectF frame({}, QSizeF(mark->image.size()).scaled(side, side, Qt::KeepAspectRatio));
            for (const QPointF shift : std::span(shifts).first(areFew ? shifts.size() : 1)) {
                frame.moveCenter(toPixel(mark->x, mark->y) + shift * 1.4 * side);
                if (std::ranges::any_of(
                        images, [&](const auto& other) { return other.first.intersects(frame); }))
                    continue;
                images.emplace_back(frame, QPointF(mark->x, mark->y));
                painter->drawImage(frame, mark->image);
                painter->setPen(
                    QPen(seriesColour(mark->colour, palette()), mark->selected ? 4 : 2));
                painter->drawRect(frame);
                break;
            }
        }
    }
    void drawEllipse(QCPPainter* painter, const PlotMark& mark) const {
        if (!(mark.xx > 0))
            return;
        // The covariance's Cholesky factor takes a circle to its ellipse.
        const double a = std::sqrt(mark.xx);
        const double b = mark.xy / a;
        const double c = std::sqrt(std::max(0.0, mark.yy - b * b));
        QPolygonF outline;
        constexpr int corners = 48;
        for (int i = 0; i < corners; ++i) {
            const double u = 2 * std::cos(2 * M_PI * i / corners);
            const double v = 2 * std::sin(2 * M_PI * i / corners);
            outline << toPixel(mark.x + a * u, mark.y + b * u + c * v);
        }
        const QColor colour = seriesColour(mark.colour, palette());
        const bool quiet = marks.size() > 20 && !mark.selected;
        painter->setPen(QPen(faded(colour, quiet ? 90 : 230), mark.selected ? 2.5 : 1));
        painter->setBrush(quiet ? QBrush() : faded(colour, mark.selected ? 60 : 18));
        painter->drawPolygon(outline);
    }
};

double smallestGap(std::vector<double> values) {
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    std::sort(values.begin(), values.end());
    double gap = qInf();
    for (std::size_t i = 1; i < values.size(); ++i) {
        if (values[i] > values[i - 1])
            gap = std::min(gap, values[i] - values[i - 1]);
    }
    return std::isfinite(gap) ? gap : 1;
}

/// Bars of several series share the room at each x.
struct BarPlace {
    double width = 0;
    double shift = 0;
};

BarPlace barPlace(const Chart& chart, const Series& series) {
    int count = 0;
    int index = 0;
    std::vector<double> places;
    for (const Series& other : chart.series) {
        if (&other == &series)
            index = count;
        if (other.style == Style::Bars) {
            ++count;
            places.insert(places.end(), other.x.begin(), other.x.end());
        }
    }
    const double width = 0.8 * (chart.categories.isEmpty() ? smallestGap(places) : 1) / count;
    return {width, (index - (count - 1) / 2.0) * width};
}

/// Whether all points lie at whole numbers along the x axis, as with runs or rounds.
bool liesAtWholeNumbers(const Chart& chart) {
    return !chart.series.empty() && std::ranges::all_of(chart.series, [](const Series& series) {
        return !series.x.empty() &&
               std::ranges::all_of(series.x, [](double x) { return x == std::floor(x); });
    });
}

} // namespace

class PlotCanvas::Plot : public QCustomPlot {
public:
    explicit Plot(QWidget* owner) : QCustomPlot(owner), overlay(new Overlay(this)) {
        setAutoAddPlottableToLegend(false);
        setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
        setFocusPolicy(Qt::NoFocus);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        axisRect()->insetLayout()->take(legend);
        m_footer = new QCPLayoutGrid;
        plotLayout()->addElement(1, 0, m_footer);
        m_footer->addElement(0, 0, legend);
        legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
        legend->setBorderPen(Qt::NoPen);
        legend->setBrush(Qt::NoBrush);
        legend->setMargins({12, 0, 8, 4});
        // An empty legend would otherwise hold the whole plot to its own width.
        legend->setMaximumSize(100000, 100000);
        plotLayout()->insertRow(0);
        m_title = new QCPTextElement(this);
        plotLayout()->addElement(0, 0, m_title);
        plotLayout()->setRowSpacing(0);
        plotLayout()->setRowStretchFactor(0, 0.001);
        plotLayout()->setRowStretchFactor(2, 0.001);
    }

    QPalette colours() const { return paletteOf(this); }

    void begin(const QString& title) {
        clearPlottables();
        clearItems();
        overlay->dots.clear();
        overlay->marks.clear();
        m_entries.clear();
        m_cellLabels.clear();
        m_titleText = title;
        if (m_scale) {
            plotLayout()->remove(m_scale);
            plotLayout()->simplify();
            m_scale = nullptr;
        }
        setBackground(colours().base());
        QFont bold = parentWidget()->font();
        bold.setWeight(QFont::DemiBold);
        m_title->setFont(bold);
        m_title->setTextColor(colours().color(QPalette::Text));
        m_title->setMargins({2, title.isEmpty() ? 0 : 8, 2, 0});
        m_title->setMaximumSize(QWIDGETSIZE_MAX, title.isEmpty() ? 1 : QWIDGETSIZE_MAX);
        m_title->setMinimumSize(1, title.isEmpty() ? 1 : 0);
        legend->setFont(parentWidget()->font());
        legend->setIconSize(18, parentWidget()->fontMetrics().height());
        legend->setTextColor(colours().color(QPalette::Text));
    }

    void finish() {
        legend->setVisible(legend->itemCount() > 0);
        replot(rpQueuedReplot);
    }

    void styleAxis(QCPAxis* axis, AxisWords words) {
        const QColor line = colours().color(QPalette::Mid);
        m_words[axis == xAxis ? 0 : axis == yAxis ? 1 : 2] = std::move(words);
        axis->setLabelFont(parentWidget()->font());
        axis->setLabelColor(colours().color(QPalette::Text));
        axis->setTickLabelColor(colours().color(QPalette::PlaceholderText));
        axis->setBasePen(line);
        axis->setTickPen(line);
        axis->setSubTicks(false);
        axis->grid()->setPen(faded(line, 110));
        axis->grid()->setZeroLinePen(line);
    }

    void setUpAxis(QCPAxis* axis, const AxisWords& words, bool log) {
        styleAxis(axis, words);
        axis->setScaleType(log ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
        axis->setRangeReversed(false);
        axis->grid()->setVisible(words.names.isEmpty());
    }

    /// Returns what stands for it in the legend.
    QCPAbstractPlottable* addSeries(const Chart& chart, const Series& series, const QColor& colour,
                                    bool fineDots) {
        const bool hasInterval = !series.x.empty() && series.low.size() == series.x.size() &&
                                 series.high.size() == series.x.size();
        const bool isLine = series.style != Style::Bars && series.style != Style::Points;
        if (hasInterval && isLine)
            addBand(series, colour);
        QCPAbstractPlottable* marks = series.style == Style::Bars ? addBars(chart, series, colour)
                                      : series.style == Style::Steps
                                          ? addSteps(series, colour)
                                          : addCurve(series, colour, fineDots);
        if (hasInterval && !isLine)
            addWhiskers(series, marks);
        return marks;
    }

    /// The same for a series that is not drawn.
    QCPAbstractPlottable* addHidden(const Series& series, const QColor& colour) {
        return addCurve({.style = series.style}, faded(colour, 60), false);
    }

    void addToLegend(QCPAbstractPlottable* marks, const QString& name, int series, bool isHidden) {
        constexpr std::size_t mostLegendItems = 20;
        if (name.isEmpty() || m_entries.size() >= mostLegendItems)
            return;
        marks->addToLegend();
        // QCustomPlot would otherwise cut off the letters' tails.
        legend->itemWithPlottable(marks)->setMargins({0, 0, 0, 2});
        m_entries.push_back({series, name, marks});
        if (isHidden)
            legend->itemWithPlottable(marks)->setTextColor(
                faded(colours().color(QPalette::Text), 110));
    }

    /// The place in the legend of each series that has one.
    std::map<int, QRect> legendPlaces() const {
        std::map<int, QRect> places;
        for (const LegendEntry& entry : m_entries)
            places[entry.series] = legend->itemWithPlottable(entry.marks)->outerRect();
        return places;
    }

    void addHeat(const HeatMap& map) {
        const int columns = map.columns.size();
        const int rows = map.rows.size();
        AxisRange extent;
        extent.add(map.values);
        const bool diverging = extent.low < 0 && extent.high > 0;
        const double size = std::max(-extent.low, extent.high);
        QCPColorGradient gradient;
        gradient.setColorStops(
            diverging ? QMap<double, QColor>{{0, 0xb35806}, {0.5, 0xf7f7f7}, {1, 0x2166ac}}
                      : QMap<double, QColor>{{0, 0xf1f6fb}, {0.5, 0x5ba3d0}, {1, 0x08306b}});
        gradient.setNanHandling(QCPColorGradient::nhTransparent);

        // A colour map needs two cells each way to know their size, so it gets an empty rim.
        auto* cells = new QCPColorMap(xAxis, yAxis);
        cells->data()->setSize(columns + 1, rows + 1);
        cells->data()->setRange(QCPRange(0, columns), QCPRange(0, rows));
        for (int row = 0; row <= rows; ++row) {
            for (int column = 0; column <= columns; ++column) {
                const bool inside = row < rows && column < columns;
                const double value = inside ? map.values[row * columns + column] : qQNaN();
                cells->data()->setCell(column, row, std::isfinite(value) ? value : qQNaN());
            }
        }
        cells->setInterpolate(false);
        m_scale = new QCPColorScale(this);
        plotLayout()->addElement(1, 1, m_scale);
        m_scale->setBarWidth(12);
        m_scale->setRangeDrag(false);
        m_scale->setRangeZoom(false);
        m_scale->setMarginGroup(QCP::msTop | QCP::msBottom, m_margins);
        axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, m_margins);
        styleAxis(m_scale->axis(), {map.valueTitle});
        cells->setColorScale(m_scale);
        cells->setGradient(gradient);
        extent.add(0);
        cells->setDataRange(diverging                  ? QCPRange(-size, size)
                            : extent.low < extent.high ? QCPRange(extent.low, extent.high)
                                                       : QCPRange(0, 1));
        constexpr int mostLabelled = 10;
        if (std::max(rows, columns) <= mostLabelled)
            labelCells(map, size);
    }

    /// Writes each cell's value on it, in white where `largest` makes its colour dark.
    void labelCells(const HeatMap& map, double largest) {
        for (int cell = 0; cell < std::ssize(map.values); ++cell) {
            const double value = map.values[cell];
            if (!std::isfinite(value))
                continue;
            const auto [row, column] = std::div(cell, static_cast<int>(map.columns.size()));
            auto* label = new QCPItemText(this);
            label->position->setCoords(column, row);
            label->setText(QString::number(value, 'f', value == std::round(value) ? 0 : 2));
            label->setFont(QFont(font().family(), font().pointSize() - 1));
            label->setColor(std::abs(value) > 0.6 * largest ? Qt::white : Qt::black);
            m_cellLabels.push_back(label);
        }
    }

    void showAll(const QCPRange& x, const QCPRange& y) {
        xAxis->setRange(x);
        yAxis->setRange(y);
        home = {xAxis->range(), yAxis->range()};
    }

    Overlay* overlay;
    std::pair<QCPRange, QCPRange> home;

protected:
    /// It runs before each drawing, also that of a saved picture. The words and the area between
    /// them depend on each other, so the first pass starts from a guess.
    void updateLayout() override {
        const int line = QFontMetrics(legend->font()).height();
        m_title->setText(
            fittedText(m_titleText, QFontMetrics(m_title->font()), viewport().width() - 12, 2));
        axisRect()->setMinimumMargins(
            {line, overlay->stamp.isEmpty() ? line : line + 4, line + 4, 8});
        fitLegend();
        QRect area = viewport().adjusted(3 * line, 2 * line, -line, -4 * line);
        for (int pass = 0; pass < 3; ++pass) {
            fitAxis(*xAxis, m_words[0], area, viewport().size());
            fitAxis(*yAxis, m_words[1], area, viewport().size());
            if (m_scale)
                fitAxis(*m_scale->axis(), m_words[2], area, viewport().size());
            QCustomPlot::updateLayout();
            if (std::exchange(area, axisRect()->rect()) == axisRect()->rect())
                break;
        }
        const QSizeF cell(area.width() / xAxis->range().size(),
                          area.height() / yAxis->range().size());
        for (QCPItemText* label : m_cellLabels) {
            const QSize need = QFontMetrics(label->font()).size(0, "-0.00");
            label->setVisible(need.width() <= cell.width() && need.height() <= cell.height());
        }
    }

private:
    /// Names are cut short only where the legend would take over a quarter of the height.
    void fitLegend() {
        constexpr int iconRoom = 42;
        const QFontMetrics metrics(legend->font());
        const int room = viewport().width() - 20;
        const int entries = static_cast<int>(m_entries.size());
        int widest = 1;
        for (const LegendEntry& entry : m_entries)
            widest = std::max(widest, metrics.horizontalAdvance(entry.name.simplified()));
        const int mostRows = std::max(2, viewport().height() / 4 / (metrics.height() + 3));
        const int columns =
            std::max({1, room / (widest + iconRoom), (entries + mostRows - 1) / mostRows});
        for (const LegendEntry& entry : m_entries)
            entry.marks->setName(fittedText(entry.name, metrics, room / columns - iconRoom));
        if (legend->wrap() != columns) {
            legend->setWrap(columns);
            legend->setFillOrder(QCPLayoutGrid::foColumnsFirst, true);
        }
    }

    QCPGraph* addSteps(const Series& series, const QColor& colour) {
        QCPGraph* graph = addGraph();
        graph->setData(toVector(series.x), toVector(series.y));
        graph->setLineStyle(QCPGraph::lsStepLeft);
        graph->setPen(QPen(colour, 2 * textScale()));
        return graph;
    }

    QCPAbstractPlottable* addCurve(const Series& series, const QColor& colour, bool fineDots) {
        auto* curve = new QCPCurve(xAxis, yAxis);
        const bool points = series.style == Style::Points;
        if (points && (fineDots || series.x.size() > mostMarkers))
            overlay->dots.push_back({&series, colour}); // The empty curve stands in the legend.
        else
            curve->setData(toVector(series.x), toVector(series.y));
        curve->setPen(QPen(colour, 2 * textScale(),
                           series.style == Style::DashedLine ? Qt::DashLine : Qt::SolidLine));
        curve->setLineStyle(points ? QCPCurve::lsNone : QCPCurve::lsLine);
        if (points || series.style == Style::LineWithPoints)
            curve->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssCircle, colour, colour,
                                                   curve->dataCount() > 100 ? 4 : 7));
        return curve;
    }

    QCPAbstractPlottable* addBars(const Chart& chart, const Series& series, const QColor& colour) {
        const BarPlace place = barPlace(chart, series);
        QVector<double> x = toVector(series.x);
        for (double& value : x)
            value += place.shift;
        auto* bars = new QCPBars(xAxis, yAxis);
        bars->setData(x, toVector(series.y));
        bars->setWidth(place.width);
        bars->setBaseValue(chart.logY ? 1e-30 : 0);
        bars->setPen(Qt::NoPen);
        bars->setBrush(colour);
        return bars;
    }

    void addBand(const Series& series, const QColor& colour) {
        QCPGraph* low = addGraph();
        QCPGraph* high = addGraph();
        low->setData(toVector(series.x), toVector(series.low));
        high->setData(toVector(series.x), toVector(series.high));
        for (QCPGraph* edge : {low, high}) {
            edge->setName({});
            edge->setPen(Qt::NoPen);
            edge->setLineStyle(series.style == Style::Steps ? QCPGraph::lsStepLeft
                                                            : QCPGraph::lsLine);
        }
        high->setBrush(faded(colour, 55));
        high->setChannelFillGraph(low);
    }

    void addWhiskers(const Series& series, QCPAbstractPlottable* marks) {
        auto* whiskers = new QCPErrorBars(xAxis, yAxis);
        for (std::size_t i = 0; i < series.y.size(); ++i)
            whiskers->addData(series.y[i] - series.low[i], series.high[i] - series.y[i]);
        whiskers->setDataPlottable(marks);
        whiskers->setSymbolGap(0);
        whiskers->setWhiskerWidth(series.y.size() > 40 ? 0 : 6);
        whiskers->setPen(faded(colours().color(QPalette::Text), 190));
    }

    struct LegendEntry {
        int series = 0;
        QString name;
        QCPAbstractPlottable* marks = nullptr;
    };

    QString m_titleText;
    std::array<AxisWords, 3> m_words; ///< Of the x axis, the y axis and the scale of colours.
    std::vector<LegendEntry> m_entries;
    std::vector<QCPItemText*> m_cellLabels;
    QCPTextElement* m_title;
    QCPLayoutGrid* m_footer;
    QCPColorScale* m_scale = nullptr;
    QCPMarginGroup* m_margins = new QCPMarginGroup(this);
};

PlotCanvas::PlotCanvas(QWidget* owner) : m_plot(new Plot(owner)) {}

QWidget* PlotCanvas::widget() const {
    return m_plot;
}

void PlotCanvas::draw(const Chart& chart, const PlotExtras& extras, bool keepAxes, int isolated) {
    m_plot->begin(chart.title);
    m_plot->setUpAxis(m_plot->xAxis, {chart.xTitle, chart.categories, liesAtWholeNumbers(chart)},
                      chart.logX);
    m_plot->setUpAxis(m_plot->yAxis, {chart.yTitle}, chart.logY);
    m_isolated = isolated;
    AxisRange x{chart.logX};
    AxisRange y{chart.logY};
    int nextColour = 0;
    for (const Series& series : chart.series) {
        const int colour = series.colour == -1 ? nextColour++ : series.colour;
        const auto index = static_cast<int>(&series - chart.series.data());
        const QColor shade = seriesColour(colour, m_plot->colours());
        const bool isHidden = hides(series, index);
        m_plot->addToLegend(isHidden ? m_plot->addHidden(series, shade)
                                     : m_plot->addSeries(chart, series, shade, extras.fineDots),
                            series.name, index, isHidden);
        if (index == isolated)
            m_isolatedColour = colour;
        x.add(series.x);
        for (const auto* values : {&series.y, &series.low, &series.high})
            y.add(*values);
        if (series.style == Style::Bars && !series.x.empty()) {
            const BarPlace place = barPlace(chart, series);
            for (const double at : {series.x.front(), series.x.back()})
                x.add({at + place.shift - place.width / 2, at + place.shift + place.width / 2});
            y.add(0);
        }
    }
    for (const PlotMark& mark : extras.marks) {
        x.add({mark.x - 2 * std::sqrt(mark.xx), mark.x, mark.x + 2 * std::sqrt(mark.xx)});
        y.add({mark.y - 2 * std::sqrt(mark.yy), mark.y, mark.y + 2 * std::sqrt(mark.yy)});
    }
    std::ranges::copy_if(extras.marks, std::back_inserter(m_plot->overlay->marks),
                         [this](const PlotMark& mark) { return !hides(mark); });
    if (!keepAxes)
        m_plot->showAll(chart.categories.isEmpty() ? x.padded()
                                                   : QCPRange(-0.6, chart.categories.size() - 0.4),
                        y.padded());
    m_plot->finish();
}

void PlotCanvas::draw(const HeatMap& map) {
    m_plot->begin(map.title);
    m_plot->setUpAxis(m_plot->xAxis, {map.xTitle, map.columns}, false);
    m_plot->setUpAxis(m_plot->yAxis, {map.yTitle, map.rows}, false);
    m_plot->yAxis->setRangeReversed(true);
    if (!map.values.empty())
        m_plot->addHeat(map);
    m_plot->showAll({-0.5, map.columns.size() - 0.5}, {-0.5, map.rows.size() - 0.5});
    m_plot->finish();
}

bool PlotCanvas::hides(const Series& series, int index) const {
    return m_isolated >= 0 && index != m_isolated && series.colour != Series::grey;
}

bool PlotCanvas::hides(const PlotMark& mark) const {
    return m_isolated >= 0 && mark.colour != m_isolatedColour;
}

std::map<int, QRect> PlotCanvas::legendPlaces() const {
    return m_plot->legendPlaces();
}

void PlotCanvas::setStamp(const QString& text) {
    m_plot->overlay->stamp = text;
}

bool PlotCanvas::wasMoved() const {
    return m_plot->home != std::pair(m_plot->xAxis->range(), m_plot->yAxis->range());
}

void PlotCanvas::zoom(double factor) {
    const QPoint centre = m_plot->axisRect()->center();
    m_plot->xAxis->scaleRange(factor, m_plot->xAxis->pixelToCoord(centre.x()));
    m_plot->yAxis->scaleRange(factor, m_plot->yAxis->pixelToCoord(centre.y()));
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void PlotCanvas::pan(double right, double down) {
    const auto shift = [](QCPAxis* axis, double pixels) {
        const auto moved = [&](double at) {
            return axis->pixelToCoord(axis->coordToPixel(at) + pixels);
        };
        axis->setRange(moved(axis->range().lower), moved(axis->range().upper));
    };
    shift(m_plot->xAxis, right * m_plot->axisRect()->width());
    shift(m_plot->yAxis, down * m_plot->axisRect()->height());
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

QPointF PlotCanvas::toPixel(QPointF point) const {
    return {m_plot->xAxis->coordToPixel(point.x()), m_plot->yAxis->coordToPixel(point.y())};
}

std::optional<PlotCanvas::Hit> PlotCanvas::pointAt(const Chart& chart, QPoint pixel) const {
    const AxisMap toX = mapOf(m_plot->xAxis, pixel.x());
    const AxisMap toY = mapOf(m_plot->yAxis, pixel.y());
    std::optional<Hit> nearest;
    double least = reach * reach;
    for (std::size_t s = 0; s < chart.series.size(); ++s) {
        const Series& series = chart.series[s];
        if (hides(series, static_cast<int>(s)))
            continue;
        const bool bars = series.style == Style::Bars;
        const BarPlace place = bars ? barPlace(chart, series) : BarPlace();
        for (std::size_t i = 0; i < series.x.size(); ++i) {
            double dx = toX(series.x[i] + place.shift);
            double dy = toY(series.y[i]);
            if (bars && std::abs(dx) <= std::abs(toX.scale) * place.width / 2)
                dx = 0;
            if (bars && dy * toY(0) <= 0)
                dy = 0;
            if (dx * dx + dy * dy < least) {
                least = dx * dx + dy * dy;
                nearest = Hit{static_cast<int>(s), static_cast<int>(i)};
            }
        }
    }
    return nearest;
}

std::optional<int> PlotCanvas::markAt(const std::vector<PlotMark>& marks, QPoint pixel) const {
    std::optional<int> nearest;
    double least = reach;
    for (const auto& [frame, point] : m_plot->overlay->images) {
        if (frame.contains(pixel)) {
            pixel = toPixel(point).toPoint();
            break;
        }
    }
    for (std::size_t i = 0; i < marks.size(); ++i) {
        const double distance = QLineF(toPixel({marks[i].x, marks[i].y}), pixel).length();
        if (distance < least && !hides(marks[i])) {
            least = distance;
            nearest = static_cast<int>(i);
        }
    }
    return nearest;
}

std::optional<QPoint> PlotCanvas::cellAt(const HeatMap& map, QPoint pixel) const {
    const QPoint cell(qRound(m_plot->xAxis->pixelToCoord(pixel.x())),
                      qRound(m_plot->yAxis->pixelToCoord(pixel.y())));
    const bool inside = QRect(0, 0, map.columns.size(), map.rows.size()).contains(cell);
    return inside ? std::optional(cell) : std::nullopt;
}

QByteArray PlotCanvas::png(QSize size) const {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    m_plot->toPixmap(size.width(), size.height(), 2).save(&buffer, "PNG");
    m_plot->replot(QCustomPlot::rpQueuedReplot);
    return buffer.data();
}

QByteArray PlotCanvas::pdf(QSize size) const {
    const QTemporaryDir folder;
    const QString file = folder.filePath("plot.pdf");
    const bool drawn = folder.isValid() && m_plot->savePdf(file, size.width(), size.height());
    // Qt does not notice when a full disk cuts the file off.
    QByteArray content = drawn ? readFile(file, "plot") : QByteArray();
    if (!content.trimmed().endsWith("%%EOF"))
        throw failure(PlotView::tr("The plot could not be drawn as a PDF."),
                      PlotView::tr("Check that the temporary folder has room."));
    m_plot->replot(QCustomPlot::rpQueuedReplot);
    return content;
}

} // namespace understudy
