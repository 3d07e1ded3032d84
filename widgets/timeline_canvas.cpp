#include "widgets/timeline_canvas.h"

#include "widgets/parts.h"
#include "widgets/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>
#include <cmath>

namespace understudy {

TimelineCanvas::TimelineCanvas(QWidget* parent) : QAbstractScrollArea(parent) {
    setFrameShape(NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setAccessibleName(tr("Timelines"));
}

void TimelineCanvas::setTimelines(Timelines timelines) {
    m_timelines = std::move(timelines);
    m_colouring = {};
    layOut();
}

void TimelineCanvas::setColouring(Colouring colouring) {
    m_colouring = std::move(colouring);
    viewport()->update();
}

int TimelineCanvas::rowHeight() const {
    return fontMetrics().height() + 6;
}

int TimelineCanvas::headerHeight() const {
    return 2 * rowHeight();
}

int TimelineCanvas::xOf(double place) const {
    const int left = m_edges.back() + 2 * rowHeight();
    const int right = viewport()->width() - 2 * rowHeight();
    const double span = m_timelines.greatest - m_timelines.least;
    const double share = span > 0 && std::isfinite(span) ? (place - m_timelines.least) / span : 0.5;
    return left + qRound(share * (right - left));
}

QRect TimelineCanvas::rowRect(std::size_t person) const {
    const int row = static_cast<int>(person) - verticalScrollBar()->value();
    return {0, headerHeight() + row * rowHeight(), viewport()->width(), rowHeight()};
}

QPoint TimelineCanvas::positionOf(std::size_t person, std::size_t mark) const {
    return {xOf(m_timelines.people[person].marks[mark].place), rowRect(person).center().y()};
}

void TimelineCanvas::layOut() {
    const int width = viewport()->width();
    m_edges = {0};
    for (qsizetype column = 0; column < m_timelines.headings.size(); ++column) {
        int widest = fontMetrics().horizontalAdvance(m_timelines.headings[column]);
        for (const Timelines::Person& person : m_timelines.people)
            widest = std::max(widest, fontMetrics().horizontalAdvance(person.cells[column]));
        const int edge = m_edges.back() + std::min(widest, width / 6) + 16;
        if (edge > width * 2 / 5)
            break;
        m_edges.push_back(edge);
    }
    const int rows = std::max(1, (viewport()->height() - headerHeight()) / rowHeight());
    const int people = static_cast<int>(m_timelines.people.size());
    verticalScrollBar()->setRange(0, std::max(0, people - rows));
    verticalScrollBar()->setPageStep(rows);
    viewport()->update();
}

void TimelineCanvas::resizeEvent(QResizeEvent* /*event*/) {
    layOut();
}

void TimelineCanvas::changeEvent(QEvent* event) {
    QAbstractScrollArea::changeEvent(event);
    if (event->type() == QEvent::FontChange)
        layOut();
}

QString TimelineCanvas::tipAt(QPoint position) const {
    const std::size_t index =
        (position.y() - headerHeight()) / rowHeight() + verticalScrollBar()->value();
    if (position.y() < headerHeight() || index >= m_timelines.people.size())
        return {};
    const Timelines::Person& person = m_timelines.people[index];
    if (position.x() < m_edges.back()) {
        QStringList lines;
        for (qsizetype column = 0; column < person.cells.size(); ++column)
            lines << tr("%1: %2").arg(m_timelines.headings[column], person.cells[column]);
        return plainToolTip(lines.join('\n'));
    }
    const auto gap = [&](const Timelines::Mark& mark) {
        return std::abs(xOf(mark.place) - position.x());
    };
    const auto nearest = std::ranges::min_element(person.marks, {}, gap);
    if (nearest == person.marks.end() || gap(*nearest) > rowHeight() / 2)
        return {};
    return plainToolTip(m_timelines.describe(nearest->record));
}

bool TimelineCanvas::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), tipAt(help->pos()), viewport());
    return true;
}

void TimelineCanvas::drawCells(QPainter& painter, const QRect& row,
                               const QStringList& cells) const {
    for (int column = 0; column + 1 < std::ssize(m_edges); ++column) {
        const QRect box(m_edges[column] + 6, row.top(), m_edges[column + 1] - m_edges[column] - 10,
                        row.height());
        painter.drawText(box, Qt::AlignVCenter | Qt::TextSingleLine,
                         fontMetrics().elidedText(cells[column], Qt::ElideRight, box.width()));
    }
}

void TimelineCanvas::drawAxis(QPainter& painter) const {
    const QColor quiet = palette().color(QPalette::PlaceholderText);
    const QColor grid = blend(palette().color(QPalette::Base), quiet, 0.25);
    const int width = viewport()->width();
    painter.setPen(quiet);
    drawCells(painter, {0, rowHeight(), width, rowHeight()}, m_timelines.headings);
    painter.drawText(QRect(m_edges.back(), 0, width - m_edges.back(), rowHeight()),
                     Qt::AlignCenter | Qt::TextSingleLine, m_timelines.axisTitle);
    int taken = m_edges.back();
    for (const auto& [place, text] : m_timelines.ticks) {
        const int x = xOf(place);
        const int extent = fontMetrics().horizontalAdvance(text) + 8;
        const QRect box(std::min(std::max(x - extent / 2, m_edges.back()), width - extent),
                        rowHeight(), extent, rowHeight());
        if (box.left() < taken)
            continue;
        taken = box.right();
        painter.setPen(quiet);
        painter.drawText(box, Qt::AlignCenter | Qt::TextSingleLine, text);
        painter.setPen(grid);
        painter.drawLine(x, headerHeight(), x, viewport()->height());
    }
    painter.setPen(grid);
    painter.drawLine(0, headerHeight() - 1, width, headerHeight() - 1);
}

void TimelineCanvas::drawMarks(QPainter& painter, std::size_t person) const {
    const std::vector<Timelines::Mark>& marks = m_timelines.people[person].marks;
    if (marks.empty())
        return;
    const QColor quiet = palette().color(QPalette::PlaceholderText);
    const QColor base = palette().color(QPalette::Base);
    const double radius = rowHeight() / 4.0;
    painter.setPen(quiet);
    painter.drawLine(positionOf(person, 0), positionOf(person, marks.size() - 1));
    for (std::size_t mark = 0; mark < marks.size(); ++mark) {
        const QColor colour = m_colouring ? m_colouring(marks[mark].record) : quiet;
        painter.setPen(colour.isValid() ? base : quiet);
        painter.setBrush(colour.isValid() ? colour : base);
        painter.drawEllipse(QPointF(positionOf(person, mark)), radius, radius);
    }
}

void TimelineCanvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), palette().base());
    drawAxis(painter);
    painter.setRenderHint(QPainter::Antialiasing);
    QColor stripe = palette().color(QPalette::Text);
    stripe.setAlpha(10);
    for (std::size_t person = verticalScrollBar()->value();
         person < m_timelines.people.size() && rowRect(person).top() < viewport()->height();
         ++person) {
        if (person % 2 == 1)
            painter.fillRect(rowRect(person), stripe);
        painter.setPen(palette().color(QPalette::Text));
        drawCells(painter, rowRect(person), m_timelines.people[person].cells);
        drawMarks(painter, person);
    }
}

} // namespace understudy
