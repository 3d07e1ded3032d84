#include "widgets/contrast_view.h"

#include "widgets/column_tiles.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"
#include "widgets/theme.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

#include <algorithm>

namespace understudy {
namespace {

/// Names the tiles' series beside their colours, which follow the palette.
class TileLegend : public QLabel {
public:
    explicit TileLegend(const ColumnTiles& tiles) : m_tiles(tiles) {
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    }

protected:
    void paintEvent(QPaintEvent*) override {
        const std::vector<ColumnContrast>& columns = m_tiles.columns();
        if (columns.empty())
            return;
        const std::vector<Series>& all =
            std::ranges::max_element(columns, {}, [](const ColumnContrast& column) {
                return column.chart.series.size();
            })->chart.series;
        QPainter painter(this);
        QRect rest = rect().adjusted(4, 0, 0, 0);
        for (const Series& series : all) {
            painter.fillRect(rest.left(), rest.center().y() - 4, 10, 10,
                             blend(palette().color(QPalette::Base),
                                   seriesColour(series.colour, palette()),
                                   &series == &all.back() ? 1 : paleShare(palette())));
            rest.adjust(15, 0, 0, 0);
            painter.drawText(rest, Qt::AlignVCenter, series.name);
            rest.adjust(fontMetrics().horizontalAdvance(series.name) + 14, 0, 0, 0);
        }
        const QString hint = ContrastView::tr("Click a column to enlarge it.");
        painter.setPen(palette().color(QPalette::PlaceholderText));
        if (fontMetrics().horizontalAdvance(hint) < rest.width())
            painter.drawText(rest, Qt::AlignVCenter, hint);
    }

private:
    const ColumnTiles& m_tiles;
};

} // namespace

ContrastView::ContrastView(QWidget* parent)
    : QStackedWidget(parent),
      m_message(hintLabel()),
      m_action(namedButton({}, "look")),
      m_legend(nullptr),
      m_mark(holderOnlyMark()),
      m_back(namedButton(tr("All columns"), "allColumns")),
      m_tiles(new ColumnTiles),
      m_plot(new PlotView) {
    m_message->setAlignment(Qt::AlignCenter);
    auto* cover = new QWidget;
    auto* layout = new QVBoxLayout(cover);
    layout->addStretch();
    layout->addWidget(m_message);
    layout->addWidget(m_action, 0, Qt::AlignHCenter);
    layout->addStretch();
    addWidget(cover);
    addWidget(makePictures());
    connect(m_action, &QPushButton::clicked, this, &ContrastView::actionClicked);
    clear();
}

QWidget* ContrastView::makePictures() {
    m_tiles->setObjectName("tiles");
    m_plot->setObjectName("enlarged");
    m_legend = new TileLegend(*m_tiles);
    auto* top = new QHBoxLayout;
    top->addWidget(m_back);
    top->addWidget(m_legend, 1);
    top->addStretch();
    top->addWidget(m_mark);
    auto* pictures = new QWidget;
    auto* layout = new QVBoxLayout(pictures);
    layout->setContentsMargins({});
    layout->addLayout(top);
    layout->addWidget(m_tiles, 1);
    layout->addWidget(m_plot, 1);
    for (const auto chosen : {&QAbstractItemView::clicked, &QAbstractItemView::activated}) {
        connect(m_tiles, chosen, this, [this](const QModelIndex& index) {
            m_enlarged = index.data().toString();
            showEnlarged();
            m_back->setFocus();
        });
    }
    connect(m_back, &QPushButton::clicked, this, [this] {
        m_enlarged.clear();
        showEnlarged();
        m_tiles->setFocus();
    });
    return pictures;
}

void ContrastView::setColumns(std::vector<ColumnContrast> columns, bool holderOnly) {
    m_tiles->setColumns(std::move(columns));
    m_mark->setVisible(holderOnly);
    m_plot->setSavable(!holderOnly);
    m_legend->update();
    showEnlarged();
    setCurrentIndex(1);
}

const std::vector<ColumnContrast>& ContrastView::columns() const {
    return m_tiles->columns();
}

void ContrastView::clear(const QString& message, const QString& action) {
    m_tiles->setColumns({});
    m_plot->clear();
    m_message->setText(message);
    m_action->setText(action);
    m_action->setVisible(!action.isEmpty());
    setCurrentIndex(0);
}

void ContrastView::showEnlarged() {
    const auto column = std::ranges::find(columns(), m_enlarged, &ColumnContrast::name);
    const bool isEnlarged = !m_enlarged.isEmpty() && column != columns().end();
    m_tiles->setVisible(!isEnlarged);
    m_legend->setVisible(!isEnlarged);
    m_back->setVisible(isEnlarged);
    m_plot->setVisible(isEnlarged);
    if (!isEnlarged)
        return;
    Chart chart = column->chart;
    chart.title = column->name;
    chart.xTitle = verdictOf(*column);
    m_plot->setChart(std::move(chart));
}

} // namespace understudy
