#include "widgets/column_tiles.h"

#include "core/base/phrase.h"
#include "widgets/parts.h"
#include "widgets/text_fit.h"
#include "widgets/theme.h"

#include <QPainter>
#include <QStyledItemDelegate>

#include <algorithm>

namespace understudy {
namespace {

/// From this gap on, a column's figure is set in the colour of a warning.
constexpr double wideGap = 0.1;

QString gapText(double gap) {
    return phrase("%1% off", QString::number(100 * gap, 'f', gap < 0.095 ? 1 : 0));
}

/// The first series is wide and pale behind the second, so that any difference stands out.
void paintTileBars(QPainter& painter, QRectF area, const Chart& chart, const QPalette& palette) {
    double tallest = 0;
    for (const Series& series : chart.series) {
        for (const double share : series.y)
            tallest = std::max(tallest, share);
    }
    if (!(tallest > 0))
        return;
    for (const Series& series : chart.series) {
        const bool isBehind = &series != &chart.series.back();
        const double pitch = area.width() / static_cast<double>(series.y.size());
        const double width = std::min(pitch * (isBehind ? 0.92 : 0.5), isBehind ? 44.0 : 24.0);
        const QColor colour = seriesColour(series.colour, palette);
        // Bars this narrow would blur into each other, so the front ones become an outline.
        const bool isOutline =
            (pitch < 6 || series.y.size() > 30) && !isBehind && chart.series.size() > 1;
        QPolygonF outline;
        for (std::size_t bin = 0; bin < series.y.size(); ++bin) {
            const double middle = area.left() + (static_cast<double>(bin) + 0.5) * pitch;
            const double top = area.bottom() - area.height() * series.y[bin] / tallest;
            outline << QPointF(middle, top);
            if (!isOutline)
                painter.fillRect(
                    QRectF(middle - width / 2, top, width, area.bottom() - top),
                    isBehind ? blend(palette.color(QPalette::Base), colour, paleShare(palette))
                             : colour);
        }
        painter.setPen(QPen(colour, 1.6));
        if (isOutline)
            painter.drawPolyline(outline);
    }
}

/// A few names stand under their bars. Of more, and of numbers, only the ends are named.
void paintTileNames(QPainter& painter, QRect line, const Chart& chart) {
    constexpr qsizetype mostNamed = 4;
    if (chart.series.empty() || chart.series.front().x.empty())
        return;
    QStringList names = chart.categories;
    const bool isEach = !names.isEmpty() && names.size() <= mostNamed;
    if (names.isEmpty())
        names = {readable(chart.series.front().x.front()), readable(chart.series.front().x.back())};
    else if (!isEach)
        names = {names.first(), names.last()};
    const int width = line.width() / static_cast<int>(names.size());
    for (int index = 0; index < names.size(); ++index)
        painter.drawText(QRect(line.left() + index * width, line.top(), width, line.height()),
                         isEach       ? Qt::AlignHCenter
                         : index == 0 ? Qt::AlignLeft
                                      : Qt::AlignRight,
                         fittedText(names[index], painter.fontMetrics(), width - 4));
}

class ColumnTileDelegate : public QStyledItemDelegate {
public:
    explicit ColumnTileDelegate(ColumnTiles* view) : QStyledItemDelegate(view), m_view(view) {}

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override {
        return m_view->gridSize();
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const ColumnContrast& column = m_view->columns()[index.row()];
        const QPalette& palette = option.palette;
        const bool isLit = (option.state & (QStyle::State_MouseOver | QStyle::State_HasFocus)) != 0;
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(palette.color(isLit ? QPalette::Highlight : QPalette::Mid));
        painter->drawRoundedRect(QRectF(option.rect).adjusted(2.5, 2.5, -2.5, -2.5), 5, 5);

        const QRect inside = option.rect.adjusted(10, 7, -10, -5);
        const int line = option.fontMetrics.height();
        painter->setFont(option.font);
        painter->setPen(palette.color(QPalette::Text));
        painter->drawText(inside, Qt::AlignLeft,
                          fittedText(column.name, option.fontMetrics, inside.width()));
        QFont small = option.font;
        small.setPointSizeF(small.pointSizeF() * 0.88);
        painter->setFont(small);
        const QColor quiet = palette.color(QPalette::PlaceholderText);
        painter->setPen(column.gap.value_or(0) >= wideGap ? seriesColour(4, palette) : quiet);
        painter->drawText(
            inside.adjusted(0, line, 0, 0), Qt::AlignLeft,
            painter->fontMetrics().elidedText(verdictOf(column), Qt::ElideRight, inside.width()));
        painter->setPen(quiet);
        paintTileNames(*painter, inside.adjusted(0, inside.height() - line + 1, 0, 0),
                       column.chart);
        paintTileBars(*painter, inside.adjusted(0, 2 * line + 2, 0, -line), column.chart, palette);
        painter->restore();
    }

private:
    const ColumnTiles* m_view;
};

} // namespace

double paleShare(const QPalette& palette) {
    return isDark(palette) ? 0.75 : 0.55;
}

QString verdictOf(const ColumnContrast& column) {
    QStringList parts{column.gap ? gapText(*column.gap) : QString(), column.remark};
    parts.removeAll(QString());
    return parts.join(", ");
}

class ColumnTiles::Model : public QAbstractListModel {
public:
    using QAbstractListModel::QAbstractListModel;

    void set(std::vector<ColumnContrast> next) {
        if (!next.empty() && next.size() == columns.size()) {
            columns = std::move(next);
            emit dataChanged(index(0), index(rowCount({}) - 1));
            return;
        }
        beginResetModel();
        columns = std::move(next);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(columns.size());
    }

    /// The view copies the display role to the clipboard, so that holds the name alone.
    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid())
            return {};
        const ColumnContrast& column = columns[index.row()];
        if (role == Qt::DisplayRole)
            return column.name;
        if (role == Qt::AccessibleDescriptionRole)
            return verdictOf(column);
        if (role == Qt::ToolTipRole)
            return plainToolTip((column.name + '\n' + verdictOf(column)).trimmed());
        return {};
    }

    std::vector<ColumnContrast> columns;
};

ColumnTiles::ColumnTiles(QWidget* parent) : QListView(parent), m_model(new Model(this)) {
    QListView::setModel(m_model);
    setItemDelegate(new ColumnTileDelegate(this));
    setFlow(LeftToRight);
    setWrapping(true);
    setResizeMode(Adjust);
    setUniformItemSizes(true);
    setSelectionMode(NoSelection);
    setFrameShape(NoFrame);
    setVerticalScrollMode(ScrollPerPixel);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    viewport()->setAttribute(Qt::WA_Hover);
    setAccessibleName(phrase("Columns"));
}

void ColumnTiles::setColumns(std::vector<ColumnContrast> columns) {
    m_model->set(std::move(columns));
    fitTiles();
}

const std::vector<ColumnContrast>& ColumnTiles::columns() const {
    return m_model->columns;
}

void ColumnTiles::resizeEvent(QResizeEvent* event) {
    fitTiles();
    QListView::resizeEvent(event);
}

void ColumnTiles::fitTiles() {
    // The scroll bar's room is kept whether it shows or not, so that the tiles hold still.
    const int room = width() - style()->pixelMetric(QStyle::PM_ScrollBarExtent) - 4;
    const int line = fontMetrics().height();
    const int count = std::max(1, m_model->rowCount({}));
    const int mostAcross = std::max(1, room / (14 * line));
    const auto heightWith = [&](int across) {
        return std::min((height() - 4) / ((count + across - 1) / across), room / across * 2 / 3);
    };
    int across = mostAcross;
    for (int fewer = mostAcross - 1; fewer >= 2; --fewer)
        across = heightWith(fewer) > std::max(8 * line, heightWith(across)) ? fewer : across;
    setGridSize({room / across, std::max(8 * line, heightWith(across))});
}

} // namespace understudy
