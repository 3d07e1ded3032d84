#include "widgets/image_rows.h"

#include "core/data/records.h"
#include "widgets/gallery.h"
#include "widgets/parts.h"

#include <QHeaderView>

namespace understudy {
namespace {

constexpr int side = 56;
constexpr int mostColumns = 30;

} // namespace

void ImageRowsModel::setRows(std::shared_ptr<const Records> records, ImageShape shape,
                             std::vector<ImageRow> rows) {
    beginResetModel();
    m_records = std::move(records);
    m_shape = shape;
    m_rows = std::move(rows);
    m_columns = 0;
    for (const ImageRow& row : m_rows)
        m_columns = std::clamp(static_cast<int>(row.records.size()), m_columns, mostColumns);
    endResetModel();
}

int ImageRowsModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int ImageRowsModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : m_columns;
}

QVariant ImageRowsModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || role != Qt::DecorationRole)
        return {};
    const std::vector<std::size_t>& records = m_rows[index.row()].records;
    if (static_cast<std::size_t>(index.column()) >= records.size())
        return {};
    return toImage(m_records->pixels.row(records[index.column()]), m_shape)
        .scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

QVariant ImageRowsModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Vertical && role == Qt::DisplayRole && section < rowCount())
        return m_rows[section].title.simplified();
    return QAbstractTableModel::headerData(section, orientation, role);
}

QTableView* imageRowsView(ImageRowsModel* model) {
    QTableView* view = tableView(model, ImageRowsModel::tr("Gallery"));
    view->setAlternatingRowColors(false);
    view->setSelectionMode(QAbstractItemView::NoSelection);
    view->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    view->horizontalHeader()->hide();
    view->horizontalHeader()->setDefaultSectionSize(side + 6);
    view->verticalHeader()->show();
    view->verticalHeader()->setMaximumWidth(220);
    view->verticalHeader()->setDefaultSectionSize(side + 4);
    view->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    return view;
}

} // namespace understudy
