#include "widgets/plot_view.h"

#include "core/base/error.h"
#include "core/io/files.h"
#include "widgets/parts.h"
#include "widgets/plot_canvas.h"

#include <QApplication>
#include <QContextMenuEvent>
#include <QFileDialog>
#include <QLabel>
#include <QMenu>
#include <QMessageBox>
#include <QToolTip>
#include <QVBoxLayout>

#include <cmath>

namespace understudy {
namespace {

QString csvText(QString text) {
    bool isNumber = false;
    text.toDouble(&isNumber);
    if (!isNumber && !text.isEmpty() && QStringView(u"=+-@\t\r").contains(text.front()))
        text.prepend('\'');
    return '"' + text.replace('"', "\"\"") + '"';
}

QString csvNumber(const std::vector<double>& values, std::size_t index) {
    const bool known = index < values.size() && std::isfinite(values[index]);
    return known ? QString::number(values[index], 'g', 10) : QString();
}

QString categoryAt(const Chart& chart, double x) {
    return std::isfinite(x) ? chart.categories.value(std::lround(x)) : QString();
}

QString describePoint(const Chart& chart, const Series& series, std::size_t point) {
    const auto titled = [](const QString& title, const QString& value) {
        return title.isEmpty() ? value : title + ": " + value;
    };
    const double x = series.x[point];
    QString y = readable(series.y[point]);
    if (point < series.low.size() && point < series.high.size())
        y += PlotView::tr(" (%1 to %2)")
                 .arg(readable(series.low[point]), readable(series.high[point]));
    QStringList lines{
        series.name,
        titled(chart.xTitle, chart.categories.isEmpty() ? readable(x) : categoryAt(chart, x)),
        titled(chart.yTitle, y)};
    lines.removeAll(QString());
    return lines.join('\n');
}

} // namespace

PlotView::PlotView(QWidget* parent)
    : QWidget(parent), m_canvas(std::make_unique<PlotCanvas>(this)), m_message(hintLabel()) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_canvas->widget());
    layout->addWidget(m_message);
    m_message->setAlignment(Qt::AlignCenter);
    m_message->hide();
    m_canvas->widget()->installEventFilter(this);
    setFocusPolicy(Qt::StrongFocus);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setMinimumSize(200, 140);
    setAccessibleName(tr("Empty plot"));
    draw(false);
}

PlotView::~PlotView() {
    m_canvas->widget()->removeEventFilter(this);
}

void PlotView::setChart(Chart chart, PlotExtras extras) {
    const bool alike = !m_showsMap && !m_chart.series.empty() && chart.title == m_chart.title &&
                       chart.xTitle == m_chart.xTitle && chart.yTitle == m_chart.yTitle &&
                       chart.logX == m_chart.logX && chart.logY == m_chart.logY;
    for (Series& series : chart.series) {
        series.x.resize(std::min(series.x.size(), series.y.size()));
        series.y.resize(series.x.size());
    }
    if (m_isolated >= 0) {
        const auto same =
            std::ranges::find(chart.series, m_chart.series[m_isolated].name, &Series::name);
        m_isolated = alike && same != chart.series.end()
                         ? static_cast<int>(same - chart.series.begin())
                         : -1;
    }
    m_chart = std::move(chart);
    m_extras = std::move(extras);
    m_showsMap = false;
    setAccessibleName(m_chart.title.isEmpty() ? m_chart.yTitle : m_chart.title);
    m_message->hide();
    m_canvas->widget()->show();
    draw(alike && (m_extras.keepAxes || m_canvas->wasMoved()));
}

void PlotView::setHeatMap(HeatMap map) {
    m_map = std::move(map);
    m_map.values.resize(m_map.rows.size() * m_map.columns.size(), std::nan(""));
    m_chart = {};
    m_extras = {};
    m_isolated = -1;
    m_showsMap = true;
    setAccessibleName(m_map.title);
    m_message->hide();
    m_canvas->widget()->show();
    draw(false);
}

void PlotView::clear(const QString& message) {
    setChart({});
    setAccessibleName(message.isEmpty() ? tr("Empty plot") : message);
    m_canvas->widget()->hide();
    m_message->setText(message);
    m_message->show();
}

void PlotView::setHolderOnly(bool holderOnly) {
    m_holderOnly = holderOnly;
    draw(true);
}

void PlotView::isolate(int series) {
    m_isolated = series < std::ssize(m_chart.series) ? series : -1;
    draw(true);
    emit isolatedChanged(m_isolated);
}

QPoint PlotView::positionInLegend(int series) const {
    return m_canvas->legendPlaces()[series].center();
}

int PlotView::legendEntryAt(QPoint position) const {
    for (const auto& [series, place] : m_canvas->legendPlaces()) {
        if (place.contains(position))
            return series;
    }
    return -1;
}

void PlotView::resetZoom() {
    draw(false);
}

void PlotView::draw(bool keepAxes) {
    m_canvas->setStamp(m_holderOnly ? tr("Data holder only") : QString());
    if (m_showsMap)
        m_canvas->draw(m_map);
    else
        m_canvas->draw(m_chart, m_extras, keepAxes, m_isolated);
}

QPoint PlotView::positionOf(double x, double y) const {
    return m_canvas->toPixel({x, y}).toPoint();
}

QString PlotView::textAt(QPoint position) const {
    if (m_showsMap) {
        const auto cell = m_canvas->cellAt(m_map, position);
        if (!cell)
            return {};
        const double value = m_map.values[cell->y() * m_map.columns.size() + cell->x()];
        return QStringLiteral("%1\n%2\n%3: %4")
            .arg(m_map.rows[cell->y()], m_map.columns[cell->x()], m_map.valueTitle,
                 std::isnan(value) ? tr("no value") : readable(value));
    }
    if (const int series = legendEntryAt(position); series >= 0)
        return m_chart.series[series].name + '\n' +
               (series == m_isolated ? tr("Click to show all again.")
                                     : tr("Click to show it alone."));
    if (const auto mark = m_canvas->markAt(m_extras.marks, position))
        return m_extras.marks[*mark].text;
    const auto hit = m_canvas->pointAt(m_chart, position);
    if (!hit)
        return {};
    return describePoint(m_chart, m_chart.series[hit->series], hit->point);
}

void PlotView::click(QPoint position) {
    if (m_showsMap)
        return;
    if (const int series = legendEntryAt(position); series >= 0) {
        isolate(series == m_isolated ? -1 : series);
    } else if (const auto mark = m_canvas->markAt(m_extras.marks, position)) {
        emit markClicked(*mark);
    } else if (const auto hit = m_canvas->pointAt(m_chart, position)) {
        emit pointClicked(hit->series, hit->point);
    }
}

void PlotView::save(const QString& path, QSize size) {
    if (!m_savable)
        throw badInput(tr("This plot shows the real records, and cannot be saved."),
                       tr("Save a plot of the synthetic data instead."));
    const QString extension = QFileInfo(path).suffix().toLower();
    if (!QStringList{"png", "pdf", "csv"}.contains(extension))
        throw badInput(tr("A plot cannot be saved as \"%1\".").arg(path),
                       tr("End the name with .png, .pdf or .csv."));
    checkWritable(path);
    if (extension == "csv")
        writeFile(path, m_showsMap ? toCsv(m_map) : toCsv(m_chart));
    else
        writeFile(path, extension == "png" ? m_canvas->png(size) : m_canvas->pdf(size));
}

void PlotView::askAndSave(const QString& extension) {
    const QString path = askWhereToSave(this, tr("Save plot"), extension);
    if (path.isEmpty())
        return;
    try {
        save(path, size().expandedTo({640, 400}));
    } catch (...) {
        QMessageBox box(QMessageBox::Warning, tr("Save plot"), currentError().message(), {}, this);
        box.setTextFormat(Qt::PlainText);
        box.exec();
    }
}

bool PlotView::eventFilter(QObject*, QEvent* event) {
    const auto position = [event] { return static_cast<QMouseEvent*>(event)->pos(); };
    switch (event->type()) {
    case QEvent::ToolTip: {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), plainToolTip(textAt(help->pos())), this);
        return true;
    }
    case QEvent::MouseButtonPress:
        m_pressed = position();
        break;
    case QEvent::MouseButtonRelease:
        if (static_cast<QMouseEvent*>(event)->button() == Qt::LeftButton &&
            (position() - m_pressed).manhattanLength() < 4)
            click(position());
        break;
    case QEvent::MouseButtonDblClick:
        resetZoom();
        return true;
    default:
        break;
    }
    return false;
}

void PlotView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)
        draw(true);
    QWidget::changeEvent(event);
}

void PlotView::contextMenuEvent(QContextMenuEvent* event) {
    QMenu menu(this);
    menu.addAction(tr("Show &everything"), this, &PlotView::resetZoom);
    QMenu* alone = menu.addMenu(tr("Show &only"));
    for (int series = 0; series < std::ssize(m_chart.series); ++series) {
        if (m_chart.series[series].name.isEmpty())
            continue;
        QAction* action =
            alone->addAction(plainCaption(m_chart.series[series].name.simplified()), this,
                             [this, series] { isolate(series == m_isolated ? -1 : series); });
        action->setCheckable(true);
        action->setChecked(series == m_isolated);
    }
    alone->menuAction()->setVisible(alone->actions().size() > 1);
    menu.addSeparator();
    for (const QString extension : {"png", "pdf", "csv"})
        menu.addAction(tr("Save as &%1…").arg(extension.toUpper()), this,
                       [this, extension] { askAndSave(extension); })
            ->setVisible(m_savable);
    menu.exec(event->globalPos());
}

void PlotView::keyPressEvent(QKeyEvent* event) {
    constexpr double step = 0.1;
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        return m_canvas->zoom(0.8);
    case Qt::Key_Minus:
        return m_canvas->zoom(1.25);
    case Qt::Key_Left:
        return m_canvas->pan(-step, 0);
    case Qt::Key_Right:
        return m_canvas->pan(step, 0);
    case Qt::Key_Up:
        return m_canvas->pan(0, -step);
    case Qt::Key_Down:
        return m_canvas->pan(0, step);
    case Qt::Key_Home:
        return resetZoom();
    default:
        QWidget::keyPressEvent(event);
    }
}

QByteArray toCsv(const Chart& chart) {
    QString text =
        QStringLiteral("series,%1,%2,low,high\n").arg(csvText(chart.xTitle), csvText(chart.yTitle));
    for (const Series& series : chart.series) {
        for (std::size_t i = 0; i < series.x.size(); ++i) {
            const QString x = chart.categories.isEmpty() ? csvNumber(series.x, i)
                                                         : csvText(categoryAt(chart, series.x[i]));
            text += QStringList{csvText(series.name), x, csvNumber(series.y, i),
                                csvNumber(series.low, i), csvNumber(series.high, i)}
                        .join(',') +
                    '\n';
        }
    }
    return text.toUtf8();
}

QByteArray toCsv(const HeatMap& map) {
    QString text = QStringLiteral("row,column,%1\n").arg(csvText(map.valueTitle));
    std::size_t cell = 0;
    for (const QString& row : map.rows) {
        for (const QString& column : map.columns)
            text +=
                csvText(row) + ',' + csvText(column) + ',' + csvNumber(map.values, cell++) + '\n';
    }
    return text.toUtf8();
}

} // namespace understudy
