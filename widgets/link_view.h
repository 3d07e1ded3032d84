#pragma once

#include "core/methods/views.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QSlider;

namespace understudy {

class PlotView;

/// Draws columns on a ring, joined by the links that were measured up to some round.
class LinkRing : public QWidget {
    Q_OBJECT

public:
    explicit LinkRing(const LinkGraph& graph);

    void setState(int round, int selected);
    /// A point on the link, where a click selects it.
    QPoint positionOf(int link) const;

signals:
    void linkClicked(int link);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    QPointF nodeAt(int node) const;
    QList<QLineF> linesOf(const Link& link) const;
    int linkAt(QPointF position) const;
    void drawLink(QPainter& painter, const Link& link, const QPen& pen) const;
    void drawName(QPainter& painter, int node) const;

    const LinkGraph& m_graph;
    int m_round = 0;
    int m_selected = -1;
};

/// A LinkGraph with a scrubber over its rounds, beside the noisy counts of the chosen link.
class LinkView : public QWidget {
    Q_OBJECT

public:
    explicit LinkView(QWidget* parent = nullptr);

    /// Shows its last round. `withDetail` adds the scrubber and the counts.
    void setGraph(LinkGraph graph, bool withDetail = true);

private:
    void showRound(int round);
    void showLink(int link);

    LinkGraph m_graph;
    LinkRing* m_ring;
    QSlider* m_scrubber;
    QLabel* m_round;
    QComboBox* m_links;
    PlotView* m_counts;
    QWidget* m_detail;
};

} // namespace understudy
