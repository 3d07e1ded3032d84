#pragma once

#include <QAbstractScrollArea>

#include <functional>

namespace understudy {

/// People as rows, and their records as marks along one axis.
struct Timelines {
    struct Mark {
        std::size_t record = 0;
        double place = 0;
    };
    struct Person {
        QStringList cells; ///< One for each heading.
        std::vector<Mark> marks;
    };

    QStringList headings;
    std::vector<Person> people;
    QString axisTitle;
    double least = 0;
    double greatest = 0;
    std::vector<std::pair<double, QString>> ticks;
    std::function<QString(std::size_t record)> describe;
};

/// Draws Timelines below headings that stay in place. All text is shown as it is.
class TimelineCanvas : public QAbstractScrollArea {
    Q_OBJECT

public:
    /// An invalid colour draws a hollow mark.
    using Colouring = std::function<QColor(std::size_t record)>;

    explicit TimelineCanvas(QWidget* parent = nullptr);

    void setTimelines(Timelines timelines);
    void setColouring(Colouring colouring);
    const Timelines& timelines() const { return m_timelines; }

    /// The centre of a mark, in the viewport.
    QPoint positionOf(std::size_t person, std::size_t mark) const;
    /// The tool tip there: a record's cells on its mark, and a person's beside their line.
    QString tipAt(QPoint position) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    int rowHeight() const;
    int headerHeight() const;
    int xOf(double place) const;
    QRect rowRect(std::size_t person) const;
    void layOut();
    void drawCells(QPainter& painter, const QRect& row, const QStringList& cells) const;
    void drawAxis(QPainter& painter) const;
    void drawMarks(QPainter& painter, std::size_t person) const;

    Timelines m_timelines;
    Colouring m_colouring;
    std::vector<int> m_edges{0}; ///< Of the columns of cells that have room.
};

} // namespace understudy
