#include "widgets/score_view.h"

#include "widgets/parts.h"

#include <QHeaderView>
#include <QPainter>
#include <QStandardItemModel>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QVBoxLayout>

#include <algorithm>

namespace understudy {
namespace {

constexpr int valueRole = Qt::UserRole;
constexpr int rowRole = Qt::UserRole + 1;
constexpr int columnGap = 10;
constexpr std::size_t mostScores = 2000;

class BarDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        QRectF bar = option.rect.adjusted(0, 3, -6, -3);
        bar.setWidth(bar.width() * std::clamp(index.data(valueRole).toDouble(), 0.0, 1.0));
        QColor colour = option.palette.color(QPalette::Highlight);
        colour.setAlpha(50);
        painter->fillRect(bar, colour);
    }
};

QStandardItem* itemOf(const QString& text, bool isName, int row) {
    bool isNumber = false;
    const double value = text.section(' ', 0, 0).toDouble(&isNumber);
    auto* item = new QStandardItem(text);
    item->setToolTip(plainToolTip(text));
    item->setData(isNumber && !isName ? QVariant(value) : QVariant(text), valueRole);
    item->setData(row, rowRole);
    return item;
}

} // namespace

ScoreView::ScoreView(const QString& name, int barColumn)
    : m_model(new QStandardItemModel(this)), m_view(tableView(m_model, name)) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_view);
    m_model->setSortRole(valueRole);
    m_view->setEditTriggers(QTableView::NoEditTriggers);
    m_view->setSelectionMode(QTableView::SingleSelection);
    m_view->horizontalHeader()->setStretchLastSection(true);
    m_view->horizontalHeader()->setMaximumSectionSize(420);
    // Long names tend to differ at their ends.
    m_view->setTextElideMode(Qt::ElideMiddle);
    m_view->horizontalHeader()->setTextElideMode(Qt::ElideMiddle);
    m_view->horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    m_view->setSortingEnabled(true);
    if (barColumn >= 0)
        m_view->setItemDelegateForColumn(barColumn, new BarDelegate(this));
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) {
                if (index.isValid())
                    emit rowChosen(index.data(rowRole).toInt());
            });
}

void ScoreView::setTable(const ScoreTable& table) {
    m_model->clear();
    m_view->horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    if (table.empty())
        return;
    m_model->setHorizontalHeaderLabels(table.front());
    for (std::size_t row = 1; row < std::min(table.size(), mostScores + 1); ++row) {
        QList<QStandardItem*> items;
        for (const QString& text : table[row])
            items << itemOf(text, items.isEmpty(), static_cast<int>(row) - 1);
        m_model->appendRow(items);
    }
    m_view->resizeColumnsToContents();
    for (int column = 0; column + 1 < m_model->columnCount(); ++column)
        m_view->setColumnWidth(column, m_view->columnWidth(column) + columnGap);
}

void ScoreView::selectRow(int row) {
    for (const QModelIndex& found :
         m_model->match(m_model->index(0, 0), rowRole, row, 1, Qt::MatchExactly))
        m_view->selectRow(found.row());
}

void ScoreView::fitHeight() {
    setFixedHeight(m_view->horizontalHeader()->sizeHint().height() +
                   m_view->verticalHeader()->length() + 2 * m_view->frameWidth() + 2);
}

} // namespace understudy
