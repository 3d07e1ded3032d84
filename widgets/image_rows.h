#pragma once

#include "core/data/picture.h"

#include <QAbstractTableModel>
#include <QImage>
#include <QTableView>

#include <memory>

namespace understudy {

struct Records;

/// Some of a batch's images under one title, such as a class or a cluster.
struct ImageRow {
    QString title;
    std::vector<std::size_t> records;
    QImage mean; ///< If there is one, it stands before them.
};

class ImageRowsModel : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void setRows(std::shared_ptr<const Records> records, ImageShape shape,
                 std::vector<ImageRow> rows);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::shared_ptr<const Records> m_records;
    ImageShape m_shape;
    std::vector<ImageRow> m_rows;
    int m_columns = 0;
    int m_meanColumns = 0; ///< 1 if any row has a mean.
};

/// The mean of these images, pixel by pixel; null if there are none.
QImage meanImage(const Records& records, ImageShape shape, std::span<const std::size_t> which);

/// A view of an ImageRowsModel: a gallery with one titled row for each group. A double click
/// enlarges an image.
QTableView* imageRowsView(ImageRowsModel* model);

} // namespace understudy
