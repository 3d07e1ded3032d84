#include "widgets/image_rows.h"

#include "core/data/records.h"
#include "widgets/gallery.h"
#include "widgets/image_zoom.h"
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
    m_meanColumns = std::ranges::all_of(m_rows, &QImage::isNull, &ImageRow::mean) ? 0 : 1;
    for (const ImageRow& row : m_rows)
        m_columns = std::clamp(static_cast<int>(row.records.size()) + m_meanColumns, m_columns,
                               mostColumns);
    endResetModel();
}

int ImageRowsModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int ImageRowsModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : m_columns;
}

QVariant ImageRowsModel::data(const QModelIndex& index, int role) const {
    const int place = index.column() - m_meanColumns;
    if (!index.isValid() || place >= std::ssize(m_rows[index.row()].records))
        return {};
    const ImageRow& row = m_rows[index.row()];
    if (role == ImageZoom::CaptionRole)
        return place < 0 ? tr("%1: the mean image").arg(row.title) : row.title;
    if (role != Qt::DecorationRole && role != ImageZoom::ImageRole)
        return {};
    const QImage image =
        place < 0 ? row.mean : toImage(m_records->pixels.row(row.records[place]), m_shape);
    if (image.isNull())
        return {};
    return role == ImageZoom::ImageRole
               ? image
               : image.scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

QVariant ImageRowsModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Vertical && role == Qt::DisplayRole && section < rowCount())
        return m_rows[section].title.simplified();
    if (orientation == Qt::Horizontal && role == Qt::DisplayRole)
        return section < m_meanColumns ? tr("Mean") : QString::number(section + 1 - m_meanColumns);
    return QAbstractTableModel::headerData(section, orientation, role);
}

QImage meanImage(const Records& records, ImageShape shape, std::span<const std::size_t> which) {
    if (which.empty())
        return {};
    std::vector<std::size_t> sums(shape.values(), which.size() / 2);
    for (const std::size_t record : which)
        std::ranges::transform(sums, records.pixels.row(record), sums.begin(), std::plus());
    std::vector<std::uint8_t> pixels(sums.size());
    std::ranges::transform(sums, pixels.begin(), [&](std::size_t sum) {
        return static_cast<std::uint8_t>(sum / which.size());
    });
    return toImage(pixels, shape);
}

QTableView* imageRowsView(ImageRowsModel* model) {
    QTableView* view = tableView(model, ImageRowsModel::tr("Gallery"));
    view->setAlternatingRowColors(false);
    view->setSelectionMode(QAbstractItemView::NoSelection);
    view->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    view->horizontalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    view->horizontalHeader()->setDefaultAlignment(Qt::AlignCenter);
    view->horizontalHeader()->setDefaultSectionSize(side + 6);
    view->verticalHeader()->show();
    view->verticalHeader()->setMaximumWidth(220);
    view->verticalHeader()->setDefaultSectionSize(side + 4);
    view->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    view->verticalHeader()->setTextElideMode(Qt::ElideMiddle);
    ImageZoom::offerIn(view);
    return view;
}

} // namespace understudy
