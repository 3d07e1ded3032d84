#pragma once

#include "core/data/domain.h"
#include "core/data/records.h"

#include <QAbstractTableModel>
#include <QStackedWidget>

#include <functional>
#include <memory>

class QTableView;

namespace understudy {

struct Dataset;
class Gallery;

/// A read-only table whose cells are made only when they come into view.
class RecordsModel : public QAbstractTableModel {
public:
    using Cell = std::function<QString(int row, int column)>;
    using QAbstractTableModel::QAbstractTableModel;

    void setCells(QStringList headers, std::size_t rows, Cell cell);
    /// Synthetic rows or vectors, spelt as an export would spell them.
    void setRecords(const Domain& domain, const std::shared_ptr<const Records>& records);
    /// Real rows or vectors, as they were read.
    void setDataset(const std::shared_ptr<const Dataset>& data);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QStringList m_headers;
    int m_rows = 0;
    Cell m_cell;
};

/// Shows records of any kind: images as a gallery, and the others as a table.
class RecordsView : public QStackedWidget {
public:
    explicit RecordsView(QWidget* parent = nullptr);

    void setRecords(const Domain& domain, Records records);
    void setDataset(const std::shared_ptr<const Dataset>& data);
    void clear();
    /// The number of records on show.
    int recordCount() const;

private:
    void showTable();

    RecordsModel* m_model;
    QTableView* m_table;
    Gallery* m_gallery;
};

} // namespace understudy
