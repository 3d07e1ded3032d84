#include "widgets/link_view.h"

#include "widgets/parts.h"
#include "widgets/plot_view.h"
#include "widgets/text_fit.h"
#include "widgets/theme.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QMouseEvent>
#include <QPainter>
#include <QSlider>
#include <QToolTip>

#include <cmath>

namespace understudy {
namespace {

/// More names than this would touch at the top and the bottom of a ring.
constexpr int mostOnRing = 16;
constexpr int smallestRadius = 90;
/// From a column's dot to its name.
constexpr int nameGap = 12;

QString linkName(const LinkGraph& graph, const Link& link) {
    QStringList names;
    for (const int node : link.nodes)
        names << graph.nodes.value(node);
    return names.join(QStringLiteral(" × "));
}

double distanceTo(const QLineF& line, QPointF point) {
    const QPointF along = line.p2() - line.p1();
    const double squared = std::max(QPointF::dotProduct(along, along), 1e-9);
    const double share = QPointF::dotProduct(point - line.p1(), along) / squared;
    return QLineF(line.pointAt(std::clamp(share, 0.0, 1.0)), point).length();
}

} // namespace

LinkDiagram::LinkDiagram(const LinkGraph& graph) : m_graph(graph) {
    setAccessibleName(tr("Links between columns"));
    setMinimumSize(280, 200);
}

void LinkDiagram::setState(int round, int selected) {
    m_round = round;
    m_selected = selected;
    arrange();
    update();
}

void LinkDiagram::resizeEvent(QResizeEvent*) {
    arrange();
}

void LinkDiagram::arrange() {
    int widest = 0;
    for (const QString& name : m_graph.nodes)
        widest = std::max(widest, fontMetrics().horizontalAdvance(name.simplified()) + 2);
    const auto nodes = static_cast<int>(m_graph.nodes.size());
    m_isList = nodes > mostOnRing || width() / 2 - widest - nameGap < smallestRadius;
    m_nameWidth = std::min(widest, width() * 2 / 3);
    setMinimumHeight(std::max(200, m_isList ? (nodes + 1) * fontMetrics().height() : 0));
}

QPointF LinkDiagram::nodeAt(int node) const {
    const double place = (node + 0.5) / static_cast<double>(m_graph.nodes.size());
    if (m_isList)
        return {1.0 * m_nameWidth + nameGap, height() * place};
    const double across = width() / 2.0 - m_nameWidth - nameGap;
    const double down = std::max(30.0, height() / 2.0 - 30);
    const double angle = 2 * M_PI * place;
    return QRectF(rect()).center() + QPointF(std::min(across, 1.2 * down) * std::sin(angle),
                                             -std::min(down, 1.5 * across) * std::cos(angle));
}

QList<QLineF> LinkDiagram::linesOf(const Link& link) const {
    constexpr int piecesOfArc = 24;
    QList<QLineF> lines;
    const std::size_t count = link.nodes.size();
    for (std::size_t i = 0; i < (count == 2 ? 1 : count); ++i) {
        const QLineF chord(nodeAt(link.nodes[i]), nodeAt(link.nodes[(i + 1) % count]));
        if (!m_isList) {
            lines << chord;
            continue;
        }
        const double reach = (width() - chord.x1() - 6) * std::sqrt(chord.length() / height());
        const auto along = [&](int piece) {
            const double angle = M_PI * piece / piecesOfArc;
            return chord.pointAt((1 - std::cos(angle)) / 2) + QPointF(reach * std::sin(angle), 0);
        };
        for (int piece = 0; piece < piecesOfArc; ++piece)
            lines << QLineF(along(piece), along(piece + 1));
    }
    return lines;
}

QPoint LinkDiagram::positionOf(int link) const {
    const QList<QLineF> lines = linesOf(m_graph.links[link]);
    return lines.value(m_isList ? lines.size() / 2 : 0).pointAt(0.3).toPoint();
}

int LinkDiagram::linkAt(QPointF position) const {
    int nearest = -1;
    double least = 6;
    for (int index = 0; index < static_cast<int>(m_graph.links.size()); ++index) {
        const Link& link = m_graph.links[index];
        if (link.round > m_round)
            continue;
        for (const QLineF& line : linesOf(link)) {
            // A column's own counts win over the lines that end at its dot.
            const double distance = distanceTo(line, position) - (link.nodes.size() == 1 ? 8 : 0);
            if (distance <= least) {
                least = distance;
                nearest = index;
            }
        }
    }
    return nearest;
}

void LinkDiagram::drawLink(QPainter& painter, const Link& link, const QPen& pen) const {
    painter.setPen(pen);
    painter.setBrush(Qt::NoBrush);
    if (link.nodes.size() == 1)
        painter.drawEllipse(nodeAt(link.nodes.front()), 7, 7);
    else
        painter.drawLines(linesOf(link));
}

void LinkDiagram::drawName(QPainter& painter, int node) const {
    QPointF place = nodeAt(node);
    const QPointF outwards = place - QRectF(rect()).center();
    const bool left = m_isList || outwards.x() < 0;
    if (!m_isList)
        place.ry() += 10 * outwards.y() / std::hypot(outwards.x(), outwards.y());
    painter.drawText(QRectF(place + QPointF(left ? -nameGap - m_nameWidth : nameGap, -20),
                            QSizeF(m_nameWidth, 40)),
                     Qt::AlignVCenter | (left ? Qt::AlignRight : Qt::AlignLeft),
                     fittedText(m_graph.nodes[node], fontMetrics(), m_nameWidth));
}

void LinkDiagram::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    painter.setRenderHint(QPainter::Antialiasing);
    QColor usual = seriesColour(0, palette());
    usual.setAlpha(120);
    for (const Link& link : m_graph.links) {
        if (link.round <= m_round)
            drawLink(painter, link, QPen(usual, 1.6, Qt::SolidLine, Qt::FlatCap));
    }
    if (static_cast<std::size_t>(m_selected) < m_graph.links.size())
        drawLink(painter, m_graph.links[m_selected], QPen(seriesColour(1, palette()), 3.5));
    painter.setPen(palette().color(QPalette::Text));
    painter.setBrush(palette().text());
    for (int node = 0; node < m_graph.nodes.size(); ++node) {
        painter.drawEllipse(nodeAt(node), 3, 3);
        drawName(painter, node);
    }
}

void LinkDiagram::mousePressEvent(QMouseEvent* event) {
    if (const int link = linkAt(event->position()); link >= 0)
        emit linkClicked(link);
}

bool LinkDiagram::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const int link = linkAt(help->pos());
    QString text = link < 0 ? QString() : linkName(m_graph, m_graph.links[link]);
    if (m_isList && help->x() < m_nameWidth)
        text = m_graph.nodes.value(help->y() * m_graph.nodes.size() / height());
    QToolTip::showText(help->globalPos(), plainToolTip(text));
    return true;
}

LinkView::LinkView(QWidget* parent)
    : QWidget(parent),
      m_diagram(new LinkDiagram(m_graph)),
      m_scrubber(new QSlider(Qt::Horizontal)),
      m_round(new QLabel),
      m_links(new QComboBox),
      m_counts(new PlotView),
      m_detail(new QWidget) {
    m_scrubber->setAccessibleName(tr("Round"));
    m_scrubber->setObjectName("round");
    m_round->setMinimumWidth(
        fontMetrics().horizontalAdvance(tr("Round %1 of %2").arg(888).arg(888)));
    m_links->setAccessibleName(tr("Measured columns"));
    m_links->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    auto* scrubbing = new QHBoxLayout;
    scrubbing->addWidget(m_round);
    scrubbing->addWidget(m_scrubber, 1);
    auto* left = new QVBoxLayout;
    left->addWidget(scrolling(m_diagram), 1);
    left->addLayout(scrubbing);
    auto* right = new QVBoxLayout(m_detail);
    right->setContentsMargins({});
    right->addWidget(m_links);
    right->addWidget(m_counts, 1);
    right->addWidget(hintLabel(tr("Each line joins columns that were counted together, with noise. "
                                  "Click one to see those counts.")));
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(left, 1);
    layout->addWidget(m_detail, 1);

    connect(m_scrubber, &QSlider::valueChanged, this, &LinkView::showRound);
    connect(m_diagram, &LinkDiagram::linkClicked, this, &LinkView::showLink);
    connect(m_links, &QComboBox::activated, this, &LinkView::showLink);
}

void LinkView::setGraph(LinkGraph graph, bool withDetail) {
    m_graph = std::move(graph);
    m_detail->setVisible(withDetail);
    m_scrubber->setVisible(withDetail);
    m_links->clear();
    for (const Link& link : m_graph.links)
        m_links->addItem(
            tr("Round %1: %2").arg(QString::number(link.round), linkName(m_graph, link)));
    const QSignalBlocker quiet(m_scrubber);
    if (m_graph.links.empty())
        m_scrubber->setRange(0, 0);
    else
        m_scrubber->setRange(m_graph.links.front().round, m_graph.links.back().round);
    m_scrubber->setValue(m_scrubber->maximum());
    showRound(m_scrubber->maximum());
}

void LinkView::showRound(int round) {
    const auto later = std::ranges::upper_bound(m_graph.links, round, {}, &Link::round);
    showLink(static_cast<int>(later - m_graph.links.begin()) - 1);
}

void LinkView::showLink(int link) {
    const QSignalBlocker quiet(m_scrubber);
    if (link < 0) {
        m_counts->clear(tr("Nothing was measured."));
    } else if (!m_detail->isHidden()) {
        m_scrubber->setValue(std::max(m_scrubber->value(), m_graph.links[link].round));
        m_counts->setChart(m_graph.links[link].detail);
    }
    m_links->setCurrentIndex(link);
    m_diagram->setState(m_scrubber->value(), link);
    m_round->setText(
        m_scrubber->isHidden()
            ? tr("Round %1").arg(m_scrubber->value())
            : tr("Round %1 of %2").arg(m_scrubber->value()).arg(m_scrubber->maximum()));
}

} // namespace understudy
