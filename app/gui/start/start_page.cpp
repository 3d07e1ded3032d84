#include "app/gui/start/start_page.h"

#include "core/base/plugins.h"
#include "core/workflow/sources/practice.h"
#include "widgets/gallery.h"
#include "widgets/notice.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace understudy {
namespace {

/// A practice set as a card: a glimpse of its records, its title and its summary.
class PracticeButton : public QAbstractButton {
public:
    explicit PracticeButton(const PracticeSet& set) : m_set(set) {
        setObjectName(practiceLocation(set.name));
        setAccessibleName(set.title);
        setAccessibleDescription(set.summary);
        setAttribute(Qt::WA_Hover);
        setCursor(Qt::PointingHandCursor);
        setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    }

    void setGlimpse(Dataset data) {
        m_glimpse = std::move(data);
        update();
    }

    QSize sizeHint() const override {
        return {170, pictureHeight + fontMetrics().height() * 6 + 20};
    }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
        const bool lit = underMouse() || hasFocus();
        painter.setPen(
            QPen(palette().color(lit ? QPalette::Highlight : QPalette::Mid), lit ? 2 : 1));
        painter.setBrush(palette().base());
        painter.drawRoundedRect(QRectF(rect()).adjusted(1, 1, -1, -1), 8, 8);

        QRect text = rect().adjusted(14, pictureHeight + 22, -14, -6);
        QFont bold = font();
        bold.setWeight(QFont::DemiBold);
        painter.setFont(bold);
        painter.setPen(palette().color(QPalette::Text));
        painter.drawText(text, m_set.title);
        text.setTop(text.top() + fontMetrics().height() + 4);
        painter.setFont(font());
        painter.setPen(palette().color(QPalette::PlaceholderText));
        painter.drawText(text, Qt::TextWordWrap, m_set.summary);

        const QRect picture(14, 14, width() - 28, pictureHeight);
        painter.setClipRect(picture);
        if (!m_set.links.empty())
            drawLinks(painter, picture);
        else if (m_glimpse.shape)
            drawImages(painter, picture, *m_glimpse.shape);
        else if (m_glimpse.columns.size() == 2)
            drawPoints(painter, picture);
        else
            drawCells(painter, picture);
    }

private:
    static constexpr int pictureHeight = 108;

    void drawImages(QPainter& painter, QRect area, ImageShape shape) const {
        const int side = area.height() / 3;
        const std::size_t across = std::max(1, area.width() / side);
        for (std::size_t i = 0; i < std::min(3 * across, m_glimpse.size); ++i) {
            const QPoint corner = area.topLeft() + QPoint(i % across, i / across) * side;
            painter.drawImage(QRect(corner, QSize(side - 2, side - 2)),
                              toImage(m_glimpse.pixels.row(i), shape));
        }
    }

    void drawPoints(QPainter& painter, QRect area) const {
        QPolygonF points;
        for (std::size_t i = 0; i < m_glimpse.size; ++i)
            points << QPointF(cell(i, 0).toDouble(), -cell(i, 1).toDouble());
        const QRectF extent = points.boundingRect();
        painter.setPen(QPen(seriesColour(0, palette()), 3, Qt::SolidLine, Qt::RoundCap));
        painter.setOpacity(0.6);
        for (const QPointF& point : points)
            painter.drawPoint(
                QPointF(area.left() + area.width() * (point.x() - extent.left()) / extent.width(),
                        area.top() + area.height() * (point.y() - extent.top()) / extent.height()));
    }

    void drawCells(QPainter& painter, QRect area) const {
        constexpr int rows = 5;
        const int columns = std::min<int>(3, m_glimpse.columns.size());
        for (int column = 0; column < columns; ++column) {
            for (int row = 0; row < rows; ++row) {
                const QSize size(area.width() / columns, area.height() / rows);
                const QRect box(area.topLeft() + QPoint(column * size.width(), row * size.height()),
                                size);
                if (row % 2 == 0)
                    painter.fillRect(box, palette().window());
                painter.setPen(
                    palette().color(row == 0 ? QPalette::Text : QPalette::PlaceholderText));
                const QString text = row == 0 ? m_glimpse.columns[column].name : cell(row, column);
                painter.drawText(box.adjusted(4, 0, 0, 0), Qt::AlignVCenter,
                                 fontMetrics().elidedText(text, Qt::ElideRight, box.width() - 6));
            }
        }
    }

    /// The private tables as stairs, each hanging from the one before.
    void drawLinks(QPainter& painter, QRect area) const {
        const std::vector<const LinkedTable*> tables = m_set.links.privateTables();
        const int count = static_cast<int>(tables.size());
        const int indent = area.width() / 6;
        const int step = area.height() / count;
        const QColor colour = palette().color(QPalette::Highlight);
        QRect box(area.topLeft(), QSize(area.width() - (count - 1) * indent - 1, step - 10));
        for (const LinkedTable* table : tables) {
            painter.setPen(colour);
            if (table != tables.front())
                painter.drawPolyline(QPolygon{{box.left() - indent / 2, box.bottom() - step + 1},
                                              {box.left() - indent / 2, box.center().y()},
                                              {box.left(), box.center().y()}});
            painter.setBrush(blend(palette().color(QPalette::Base), colour, 0.18));
            painter.drawRoundedRect(box, 4, 4);
            painter.setPen(palette().color(QPalette::Text));
            painter.drawText(
                box, Qt::AlignCenter,
                fontMetrics().elidedText(table->name, Qt::ElideRight, box.width() - 4));
            box.translate(indent, step);
        }
    }

    QString cell(std::size_t row, std::size_t column) const {
        return QString::fromStdString(std::string(m_glimpse.columns[column].cell(row)));
    }

    PracticeSet m_set;
    Dataset m_glimpse;
};

} // namespace

StartPage::StartPage(Session& session)
    : Page(session, "start", tr("Start"),
           tr("Turn sensitive data into a synthetic stand-in that you can share. Your data stays "
              "on this computer."),
           Needs::Nothing),
      m_earlierWork(new QHBoxLayout) {
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins({});
    layout->setSpacing(12);
    auto* top = new QHBoxLayout;
    top->addWidget(makeOpenCard(), 3);
    top->addWidget(makeEarlierCard(), 2);
    layout->addLayout(top);
    layout->addSpacing(8);
    layout->addWidget(headingLabel(tr("Or try a practice set")));
    layout->addWidget(hintLabel(tr("They are public, so you can run them as often as you like.")));
    layout->addLayout(makePracticeRow());
    layout->addStretch();
    body()->addWidget(scrolling(content));
    notice()->setMessage(Notice::Kind::Warning, pluginProblems().join('\n'));
}

QWidget* StartPage::makeOpenCard() {
    auto* card = new Card(tr("Open your data"));
    card->body()->addWidget(hintLabel(
        tr("A table (CSV, Excel, Stata, SPSS, SAS, Parquet or SQLite), linked tables, a folder of "
           "images, or a NumPy or IDX file. You can also drop it anywhere on this window.")));
    QPushButton* file = primaryButton(tr("&Open a file…"));
    auto* folder = new QPushButton(tr("Open a fol&der…"));
    folder->setToolTip(tr("Of linked tables, or of images."));
    QPushButton* sheets = namedButton(tr("&Link a workbook's sheets…"), "linkSheets");
    connect(sheets, &QPushButton::clicked, this, &StartPage::tablesWanted);
    connect(file, &QPushButton::clicked, this, &StartPage::fileWanted);
    connect(folder, &QPushButton::clicked, this, &StartPage::folderWanted);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(file);
    buttons->addWidget(folder);
    buttons->addWidget(sheets);
    QPushButton* server = namedButton(tr("Data&base…"), "database");
    server->setToolTip(tr("Connect to a PostgreSQL or ODBC server."));
    connect(server, &QPushButton::clicked, this, &StartPage::databaseWanted);
    buttons->addWidget(server);
    buttons->addStretch();
    card->body()->addSpacing(12);
    card->body()->addStretch();
    card->body()->addLayout(buttons);
    return card;
}

QWidget* StartPage::makeEarlierCard() {
    auto* card = new Card(tr("Pick up earlier work"));
    card->body()->addWidget(
        hintLabel(tr("A project brings back your settings and runs. A saved model gives more "
                     "synthetic records at no cost to privacy.")));
    auto* model = new QPushButton(tr("Open a saved &model…"));
    connect(model, &QPushButton::clicked, this, &StartPage::modelWanted);
    m_earlierWork->addWidget(model);
    m_earlierWork->addStretch();
    card->body()->addStretch();
    card->body()->addLayout(m_earlierWork);
    return card;
}

QHBoxLayout* StartPage::makePracticeRow() {
    auto* row = new QHBoxLayout;
    for (const PracticeSet& set : practiceSets()) {
        auto* button = new PracticeButton(set);
        row->addWidget(button);
        connect(button, &QAbstractButton::clicked, this,
                [this, name = set.name] { session().open(practiceLocation(name)); });
        (new Job(session().jobs(), JobRunner::Lane::Quick, button))
            ->start(
                {}, [name = set.name](const JobContext&) { return makePracticeData(name, 300, 1); },
                [button](Dataset data) { button->setGlimpse(std::move(data)); });
    }
    return row;
}

} // namespace understudy
