#include "widgets/records_view.h"

#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/data/dataset.h"
#include "core/data/id_pattern.h"
#include "widgets/gallery.h"
#include "widgets/parts.h"

#include <QTableView>

namespace understudy {
namespace {

/// Views keep some bytes for each row, and nobody scrolls further than this.
constexpr std::size_t mostRows = 200000;

QStringList featureNames(std::size_t count) {
    QStringList names;
    for (std::size_t i = 1; i <= count; ++i)
        names << QStringLiteral("x%1").arg(i);
    return names;
}

QString cellText(const TextColumn& column, std::size_t row) {
    const std::string_view text = column.cell(row);
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

} // namespace

void RecordsModel::setCells(QStringList headers, std::size_t rows, Cell cell) {
    beginResetModel();
    m_headers = std::move(headers);
    m_rows = static_cast<int>(std::min(rows, mostRows));
    m_cell = std::move(cell);
    endResetModel();
}

void RecordsModel::setRecords(const Domain& domain, const std::shared_ptr<const Records>& records) {
    QStringList headers;
    if (domain.kind != DataKind::Table) {
        if (!records->labels.empty())
            headers << tr("label");
        const int first = headers.size();
        return setCells(headers + featureNames(records->features.cols()), records->size,
                        [records, first, classes = domain.classes](int row, int column) {
                            return column < first
                                       ? classes[records->labels[row]].name
                                       : readable(records->features(row, column - first));
                        });
    }
    std::vector<std::function<QString(int)>> texts;
    for (std::size_t index = 0; index < domain.columns.size(); ++index) {
        const Column& column = domain.columns[index];
        if (column.type == ColumnType::Drop)
            continue;
        headers << column.name;
        if (column.isModelled())
            texts.emplace_back([records, index,
                                codec = CellCodec(column, domain.dialect)](int row) {
                return codec.format(records->columns[index][row], records->offsetOf(index, row));
            });
        else
            texts.emplace_back([records, column, ids = FreshIds(column)](int row) {
                return column.type == ColumnType::Identifier
                           ? QString::fromStdString(ids(*records, row))
                           : QString();
            });
    }
    setCells(headers, records->size, [texts](int row, int column) { return texts[column](row); });
}

void RecordsModel::setDataset(const std::shared_ptr<const Dataset>& data) {
    QStringList headers;
    for (const TextColumn& column : data->columns)
        headers << column.name;
    const int texts = headers.size();
    setCells(headers + featureNames(data->features.cols()), data->size,
             [data, texts](int row, int column) {
                 return column < texts ? cellText(data->columns[column], row)
                                       : readable(data->features(row, column - texts));
             });
}

int RecordsModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : m_rows;
}

int RecordsModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_headers.size());
}

QVariant RecordsModel::data(const QModelIndex& index, int role) const {
    constexpr int longestShown = 200;
    if (index.isValid() && role == Qt::DisplayRole)
        return m_cell(index.row(), index.column()).left(longestShown);
    if (index.isValid() && role == Qt::ToolTipRole)
        return plainToolTip(m_cell(index.row(), index.column()));
    return {};
}

QVariant RecordsModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Horizontal && role == Qt::DisplayRole)
        return m_headers.value(section).simplified();
    if (orientation == Qt::Horizontal && role == Qt::ToolTipRole)
        return plainToolTip(m_headers.value(section));
    return QAbstractTableModel::headerData(section, orientation, role);
}

RecordsView::RecordsView(QWidget* parent)
    : QStackedWidget(parent),
      m_model(new RecordsModel(this)),
      m_table(tableView(m_model, tr("Records"))),
      m_gallery(new Gallery) {
    addWidget(m_table);
    addWidget(m_gallery);
}

void RecordsView::setRecords(const Domain& domain, Records records) {
    const auto shared = std::make_shared<const Records>(std::move(records));
    if (domain.kind != DataKind::Images) {
        m_model->setRecords(domain, shared);
        return showTable();
    }
    GalleryItems items{static_cast<int>(shared->size), [shared, shape = domain.shape](int index) {
                           return toImage(shared->pixels.row(index), shape);
                       }};
    if (!shared->labels.empty() && !domain.classes.empty())
        items.caption = [shared, classes = domain.classes](int index) {
            return classes[shared->labels[index]].name;
        };
    m_gallery->setItems(items);
    setCurrentWidget(m_gallery);
}

void RecordsView::setDataset(const std::shared_ptr<const Dataset>& data) {
    clear();
    if (data->kind != DataKind::Images) {
        m_model->setDataset(data);
        return showTable();
    }
    GalleryItems items{static_cast<int>(std::min(data->size, mostRows)), [data](int index) {
                           if (data->shape)
                               return toImage(data->pixels.row(index), *data->shape);
                           return toImage(data->pictures[index].pixels,
                                          data->pictures[index].shape);
                       }};
    for (const TextColumn& column : data->columns) {
        if (column.name == data->labelColumn)
            items.caption = [data, labels = &column](int index) {
                return ClassLabel::fromKey(cellText(*labels, index)).name;
            };
    }
    m_gallery->setItems(items);
    setCurrentWidget(m_gallery);
}

void RecordsView::clear() {
    m_model->setCells({}, 0, {});
    m_gallery->setItems({});
}

int RecordsView::recordCount() const {
    return static_cast<QAbstractItemView*>(currentWidget())->model()->rowCount();
}

void RecordsView::showTable() {
    constexpr int mostFittedColumns = 200;
    for (int column = 0; column < std::min(m_model->columnCount(), mostFittedColumns); ++column) {
        m_table->resizeColumnToContents(column);
        m_table->setColumnWidth(column, std::max(90, m_table->columnWidth(column) + 14));
    }
    setCurrentWidget(m_table);
}

} // namespace understudy
