#pragma once

#include "core/methods/views.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QSlider;

namespace understudy {

class PlotView;

/// Draws columns, joined by the links that were measured up to some round. They lie on a ring if
/// their names fit around one, and else in a list with arcs beside it.
class LinkDiagram : public QWidget {
    Q_OBJECT

public:
    explicit LinkDiagram(const LinkGraph& graph);

    void setState(int round, int selected);
    /// A point on the link, where a click selects it.
    QPoint positionOf(int link) const;

signals:
    void linkClicked(int link);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void arrange();
    QPointF nodeAt(int node) const;
    QList<QLineF> linesOf(const Link& link) const;
    int linkAt(QPointF position) const;
    void drawLink(QPainter& painter, const Link& link, const QPen& pen) const;
    void drawName(QPainter& painter, int node) const;

    const LinkGraph& m_graph;
    int m_round = 0;
    int m_selected = -1;
    bool m_isList = false;
    int m_nameWidth = 0;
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
    LinkDiagram* m_diagram;
    QSlider* m_scrubber;
    QLabel* m_round;
    QComboBox* m_links;
    PlotView* m_counts;
    QWidget* m_detail;
};

} // namespace understudy
