#include "widgets/table_diagram.h"

#include "widgets/parts.h"
#include "widgets/theme.h"

#include <QHelpEvent>
#include <QKeyEvent>
#include <QPainter>
#include <QPainterPath>
#include <QToolTip>

#include <algorithm>

namespace understudy {
namespace {

using TableRole = TableGraph::Role;

constexpr qsizetype usualBoxRows = 8;
constexpr int boxSpacing = 14;
constexpr int leftGutter = 40;
constexpr int crossRadius = 7;
constexpr int cautionColour = 1;

void drawElided(QPainter& painter, const QRect& area, const QString& text) {
    painter.drawText(
        area, Qt::AlignVCenter | Qt::TextSingleLine,
        painter.fontMetrics().elidedText(text.simplified(), Qt::ElideRight, area.width()));
}

QColor headingColour(TableRole role, const QPalette& palette) {
    const QColor base = palette.color(QPalette::Base);
    switch (role) {
    case TableRole::People:
        return palette.color(QPalette::Highlight);
    case TableRole::Private:
        return blend(base, palette.color(QPalette::Highlight), 0.18);
    case TableRole::Public:
        return blend(base, seriesColour(cautionColour, palette), 0.35);
    case TableRole::LeftOut:
        break;
    }
    return base;
}

} // namespace

TableDiagram::TableDiagram(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("Diagram of the tables"));
    setFocusPolicy(Qt::StrongFocus);
}

void TableDiagram::setGraph(TableGraph graph) {
    m_graph = std::move(graph);
    QStringList lines;
    for (const TableGraph::Table& table : m_graph.tables)
        lines << tr("%1: %2").arg(table.name, table.caption);
    for (const TableGraph::Link& link : m_graph.links)
        lines << tr("%1 of %2 points to %3").arg(link.column, link.table, link.target);
    setAccessibleDescription(lines.join('\n'));
    layOut();
}

void TableDiagram::setChosen(const QString& table) {
    m_chosen = table;
    update();
}

int TableDiagram::rowHeight() const {
    return fontMetrics().height() + 2;
}

int TableDiagram::headingHeight() const {
    return 2 * rowHeight() + 6;
}

std::optional<std::size_t> TableDiagram::indexOf(const QString& table) const {
    const auto found = std::ranges::find(m_graph.tables, table, &TableGraph::Table::name);
    return found == m_graph.tables.end()
               ? std::nullopt
               : std::optional<std::size_t>(found - m_graph.tables.begin());
}

std::optional<std::size_t> TableDiagram::indexAt(QPoint position) const {
    const auto found =
        std::ranges::find_if(m_boxes, [&](const Box& box) { return box.rect.contains(position); });
    return found == m_boxes.end() ? std::nullopt
                                  : std::optional<std::size_t>(found - m_boxes.begin());
}

QPoint TableDiagram::positionOf(const QString& table, const QString& column) const {
    const auto index = indexOf(table);
    if (!index)
        return {};
    const Box& box = m_boxes[*index];
    const auto row = static_cast<int>(box.rows.indexOf(column));
    const int below =
        row < 0 ? headingHeight() / 2 : headingHeight() + 2 + row * rowHeight() + rowHeight() / 2;
    return {box.rect.center().x(), box.rect.top() + below};
}

QPoint TableDiagram::crossOf(const QString& table, const QString& column) const {
    const auto index = indexOf(table);
    return index ? QPoint(m_boxes[*index].rect.left() - 2 * crossRadius,
                          positionOf(table, column).y())
                 : QPoint();
}

const TableGraph::Link* TableDiagram::crossAt(QPoint position) const {
    for (const TableGraph::Link& link : m_graph.links) {
        if (link.table == m_chosen &&
            QLineF(position, crossOf(link.table, link.column)).length() <= crossRadius + 1)
            return &link;
    }
    return nullptr;
}

QStringList TableDiagram::rowsOf(const TableGraph::Table& table) const {
    QStringList wanted = table.likelyLinks + QStringList{table.key, table.order};
    for (const TableGraph::Link& link : m_graph.links) {
        if (link.table == table.name)
            wanted << link.column;
        if (link.target == table.name)
            wanted << link.targetColumn;
    }
    // The last row of a box that cannot show all says how many more there are.
    qsizetype room = table.columns.size() > usualBoxRows ? usualBoxRows - 1 : usualBoxRows;
    room -= std::ranges::count_if(table.columns,
                                  [&](const QString& name) { return wanted.contains(name); });
    QStringList rows;
    for (const QString& name : table.columns) {
        if (wanted.contains(name) || room-- > 0)
            rows << name;
    }
    return rows;
}

void TableDiagram::place(std::size_t index, int level, int top) {
    const TableGraph::Table& table = m_graph.tables[index];
    Box& box = m_boxes[index];
    if (box.level >= 0)
        return;
    m_bottoms.resize(std::max<std::size_t>(m_bottoms.size(), level + 1));
    box.level = level;
    box.rows = rowsOf(table);
    const int rows = static_cast<int>(box.rows.size()) +
                     (box.rows.size() < table.columns.size() ? 1 : 0) +
                     (table.warning.isEmpty() ? 0 : 1);
    box.rect = {0, std::max(top, m_bottoms[level] + boxSpacing), 1,
                headingHeight() + rows * rowHeight() + 6};
    m_bottoms[level] = box.rect.bottom();
    for (const TableGraph::Link& link : m_graph.links) {
        const auto child = indexOf(link.table);
        if (child && !link.isReference && link.target == table.name)
            place(*child, level + 1, box.rect.top());
    }
}

void TableDiagram::layOut() {
    constexpr std::size_t fewestLevels = 3;
    m_boxes.assign(m_graph.tables.size(), {});
    m_bottoms.assign(fewestLevels, 0);
    for (const TableRole role :
         {TableRole::People, TableRole::Public, TableRole::Private, TableRole::LeftOut}) {
        for (std::size_t index = 0; index < m_boxes.size(); ++index) {
            // Tables that hang from nothing go where there is most room.
            const auto emptiest = std::ranges::min_element(m_bottoms) - m_bottoms.begin();
            const bool isFirst = role == TableRole::People || role == TableRole::Public;
            if (m_graph.tables[index].role == role)
                place(index, isFirst ? 0 : static_cast<int>(emptiest), 0);
        }
    }
    const int levels = static_cast<int>(m_bottoms.size());
    const int boxWidth = 27 * fontMetrics().horizontalAdvance('x');
    const int taken = leftGutter + levels * boxWidth + boxSpacing;
    constexpr int leastGap = 64;
    m_gap = std::clamp((width() - taken) / (levels - 1), leastGap, 2 * leastGap);
    for (Box& box : m_boxes) {
        box.rect.moveLeft(leftGutter + box.level * (boxWidth + m_gap));
        box.rect.setWidth(boxWidth);
    }
    setMinimumSize(taken + (levels - 1) * leastGap, std::ranges::max(m_bottoms) + boxSpacing + 4);
    update();
}

QPolygon TableDiagram::routeOf(const TableGraph::Link& link) const {
    const auto own = indexOf(link.table);
    const auto other = indexOf(link.target);
    if (!own || !other)
        return {};
    const Box& from = m_boxes[*own];
    const Box& to = m_boxes[*other];
    const QPoint start(from.rect.left(), positionOf(link.table, link.column).y());
    const int endY = positionOf(link.target, link.targetColumn).y();
    const int besideStart = from.rect.left() - 4 * crossRadius;
    if (from.level == to.level)
        return {start, {besideStart, start.y()}, {besideStart, endY}, {to.rect.left(), endY}};
    // Each of a level's tables has a lane of its own for the links that end at it.
    const auto above = std::ranges::count_if(m_boxes, [&](const Box& box) {
        return box.level == to.level && box.rect.top() < to.rect.top();
    });
    const int besideEnd = to.rect.right() + 16 + 8 * static_cast<int>(above % 3);
    const QPoint end(to.rect.right() + 1, endY);
    if (from.level == to.level + 1)
        return {start, {besideEnd, start.y()}, {besideEnd, endY}, end};
    int under = 0;
    for (int level = std::min(from.level, to.level + 1); level < std::max(from.level, to.level + 1);
         ++level)
        under = std::max(under, m_bottoms[level] + boxSpacing / 2 + 2);
    return {start,
            {besideStart, start.y()},
            {besideStart, under},
            {besideEnd, under},
            {besideEnd, endY},
            end};
}

void TableDiagram::drawLink(QPainter& painter, const TableGraph::Link& link) const {
    const QPolygon route = routeOf(link);
    if (route.isEmpty())
        return;
    const QColor colour = link.isReference ? seriesColour(cautionColour, palette())
                                           : palette().color(QPalette::Highlight);
    painter.setPen(
        QPen(colour, link.isReference ? 1.4 : 2, link.isProposed ? Qt::DashLine : Qt::SolidLine));
    painter.drawPolyline(route);
    const QPoint tip = route.last();
    const int back = route[route.size() - 2].x() > tip.x() ? 9 : -9;
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(QPolygon{tip, tip + QPoint(back, -5), tip + QPoint(back, 5)});
    if (link.table != m_chosen)
        return;
    const QPoint cross = crossOf(link.table, link.column);
    painter.setPen(QPen(palette().color(QPalette::PlaceholderText), 1));
    painter.setBrush(palette().base());
    painter.drawEllipse(cross, crossRadius, crossRadius);
    painter.setPen(QPen(palette().color(QPalette::Text), 1.4));
    painter.drawLine(cross + QPoint(-3, -3), cross + QPoint(3, 3));
    painter.drawLine(cross + QPoint(-3, 3), cross + QPoint(3, -3));
}

void TableDiagram::drawRows(QPainter& painter, std::size_t index) const {
    const TableGraph::Table& table = m_graph.tables[index];
    const Box& box = m_boxes[index];
    const QColor quiet = palette().color(QPalette::PlaceholderText);
    QRect row(box.rect.left() + 9, box.rect.top() + headingHeight() + 2, box.rect.width() - 18,
              rowHeight());
    for (const QString& name : box.rows) {
        const QString tag = name == table.key ? tr("key") : name == table.order ? tr("order") : "";
        painter.setPen(quiet);
        painter.drawText(row, Qt::AlignRight | Qt::AlignVCenter, tag);
        painter.setPen(table.role == TableRole::LeftOut ? quiet : palette().color(QPalette::Text));
        drawElided(painter, row.adjusted(0, 0, -fontMetrics().horizontalAdvance(tag + ' '), 0),
                   name);
        row.translate(0, rowHeight());
    }
    if (const qsizetype hidden = table.columns.size() - box.rows.size(); hidden > 0) {
        painter.setPen(quiet);
        drawElided(painter, row, tr("and %1 more").arg(hidden));
        row.translate(0, rowHeight());
    }
    if (table.warning.isEmpty())
        return;
    painter.fillRect(row.adjusted(-6, 0, 6, 0), headingColour(TableRole::Public, palette()));
    painter.setPen(palette().color(QPalette::Text));
    drawElided(painter, row, table.warning);
}

void TableDiagram::drawBox(QPainter& painter, std::size_t index) const {
    const TableGraph::Table& table = m_graph.tables[index];
    const QRect rect = m_boxes[index].rect;
    QPainterPath outline;
    outline.addRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    QPainterPath heading;
    heading.addRect(QRect(rect.topLeft(), QSize(rect.width(), headingHeight())));
    painter.fillPath(outline, palette().base());
    painter.fillPath(outline.intersected(heading), headingColour(table.role, palette()));

    painter.setPen(palette().color(table.role == TableRole::People    ? QPalette::HighlightedText
                                   : table.role == TableRole::LeftOut ? QPalette::PlaceholderText
                                                                      : QPalette::Text));
    const QRect line(rect.left() + 9, rect.top() + 3, rect.width() - 18, rowHeight());
    QFont bold = font();
    bold.setWeight(QFont::DemiBold);
    painter.setFont(bold);
    drawElided(painter, line, table.name);
    painter.setFont(font());
    drawElided(painter, line.translated(0, rowHeight()), table.caption);
    drawRows(painter, index);

    const bool isLit =
        table.name == m_chosen || (m_drag && m_drag->end && rect.contains(*m_drag->end));
    painter.strokePath(outline,
                       QPen(palette().color(isLit ? QPalette::Text : QPalette::Mid), isLit ? 2 : 1,
                            table.role == TableRole::LeftOut ? Qt::DashLine : Qt::SolidLine));
}

void TableDiagram::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    painter.setRenderHint(QPainter::Antialiasing);
    for (const TableGraph::Link& link : m_graph.links)
        drawLink(painter, link);
    for (std::size_t index = 0; index < m_boxes.size(); ++index)
        drawBox(painter, index);
    if (m_drag && m_drag->end) {
        painter.setPen(QPen(palette().color(QPalette::Text), 2, Qt::DotLine));
        painter.drawLine(positionOf(m_drag->table, m_drag->column), *m_drag->end);
    }
}

QString TableDiagram::tipAt(QPoint position) const {
    if (const TableGraph::Link* link = crossAt(position))
        return link->isReference ? tr("Remove this reference")
                                 : tr("Remove this link, which leaves \"%1\" out").arg(link->table);
    const auto index = indexAt(position);
    if (!index)
        return {};
    const TableGraph::Table& table = m_graph.tables[*index];
    QStringList lines{table.name, table.caption, table.warning, table.columns.join(", ")};
    lines.removeAll(QString());
    return lines.join('\n');
}

bool TableDiagram::event(QEvent* event) {
    if (event->type() == QEvent::FontChange)
        layOut();
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), plainToolTip(tipAt(help->pos())), this);
    return true;
}

void TableDiagram::resizeEvent(QResizeEvent* /*event*/) {
    layOut();
}

void TableDiagram::keyPressEvent(QKeyEvent* event) {
    const bool isNext = event->key() == Qt::Key_Right || event->key() == Qt::Key_Down;
    const bool isPrevious = event->key() == Qt::Key_Left || event->key() == Qt::Key_Up;
    const std::size_t count = m_graph.tables.size();
    if (count == 0 || (!isNext && !isPrevious))
        return QWidget::keyPressEvent(event);
    const std::size_t index = (indexOf(m_chosen).value_or(0) + (isNext ? 1 : count - 1)) % count;
    emit tableChosen(QString(m_graph.tables[index].name));
}

void TableDiagram::mousePressEvent(QMouseEvent* event) {
    m_drag.reset();
    if (event->button() != Qt::LeftButton)
        return;
    // The signals carry copies, since whoever hears them may replace the graph.
    if (const TableGraph::Link* link = crossAt(event->pos())) {
        emit linkRemoved(TableGraph::Link(*link));
    } else if (const auto index = indexAt(event->pos())) {
        const Box& box = m_boxes[*index];
        const int below = event->pos().y() - box.rect.top() - headingHeight() - 2;
        const QString name = m_graph.tables[*index].name;
        m_drag = Drag{name, below < 0 ? QString() : box.rows.value(below / rowHeight())};
        emit tableChosen(name);
    }
}

void TableDiagram::mouseMoveEvent(QMouseEvent* event) {
    if (!m_drag)
        return;
    const bool isInside = indexAt(event->pos()) == indexOf(m_drag->table);
    m_drag->end = isInside ? std::nullopt : std::optional(event->pos());
    update();
}

void TableDiagram::mouseReleaseEvent(QMouseEvent* event) {
    const std::optional<Drag> drag = std::exchange(m_drag, std::nullopt);
    const auto index = indexAt(event->pos());
    update();
    if (drag && drag->end && index && m_graph.tables[*index].name != drag->table)
        emit linkDrawn(drag->table, drag->column, QString(m_graph.tables[*index].name));
}

} // namespace understudy
