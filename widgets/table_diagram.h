#pragma once

#include <QWidget>

#include <optional>

namespace understudy {

/// Tables and the links between them, as they are to be drawn.
struct TableGraph {
    enum class Role { People, Private, Public, LeftOut };

    struct Table {
        QString name;
        Role role = Role::LeftOut;
        QString caption;
        QString warning;
        QStringList columns;
        QString key;
        QString order;
        QStringList likelyLinks; ///< Columns to show even where there is no room for all.
    };
    struct Link {
        QString table;
        QString column;
        QString target;
        QString targetColumn;
        bool isReference = false; ///< Otherwise `table` hangs from `target`.
        bool isProposed = false;
    };

    std::vector<Table> tables;
    std::vector<Link> links;
};

/// Draws tables as boxes, each to the right of its parent. The user chooses one, drags from a
/// column to another table to link them, and removes a link by its cross. All text is shown as it
/// is.
class TableDiagram : public QWidget {
    Q_OBJECT

public:
    explicit TableDiagram(QWidget* parent = nullptr);

    void setGraph(TableGraph graph);
    const TableGraph& graph() const { return m_graph; }
    void setChosen(const QString& table);

    /// The middle of a column's row, or of the heading for a column that is not on show.
    QPoint positionOf(const QString& table, const QString& column = {}) const;
    /// Where the link from that column has its cross, while its table is the chosen one.
    QPoint crossOf(const QString& table, const QString& column) const;

signals:
    void tableChosen(const QString& table);
    /// `column` is empty for a drag from the heading.
    void linkDrawn(const QString& table, const QString& column, const QString& target);
    void linkRemoved(const understudy::TableGraph::Link& link);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    /// The place of the table with the same index.
    struct Box {
        QRect rect;
        int level = -1;
        QStringList rows; ///< The columns on show.
    };
    struct Drag {
        QString table;
        QString column;
        std::optional<QPoint> end; ///< Set once the pointer has left the table's box.
    };

    int rowHeight() const;
    int headingHeight() const;
    std::optional<std::size_t> indexOf(const QString& table) const;
    std::optional<std::size_t> indexAt(QPoint position) const;
    const TableGraph::Link* crossAt(QPoint position) const;
    QString tipAt(QPoint position) const;
    QStringList rowsOf(const TableGraph::Table& table) const;
    void place(std::size_t index, int level, int top);
    void layOut();
    QPolygon routeOf(const TableGraph::Link& link) const;
    void drawLink(QPainter& painter, const TableGraph::Link& link) const;
    void drawBox(QPainter& painter, std::size_t index) const;
    void drawRows(QPainter& painter, std::size_t index) const;

    TableGraph m_graph;
    std::vector<Box> m_boxes;
    std::vector<int> m_bottoms; ///< Of the lowest box at each level.
    int m_gap = 0;              ///< Between the levels.
    QString m_chosen;
    std::optional<Drag> m_drag;
};

} // namespace understudy
