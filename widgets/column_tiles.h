#pragma once

#include "core/workflow/sources/column_contrast.h"

#include <QListView>

namespace understudy {

/// A small histogram for each column, which grows while all of them fit.
class ColumnTiles : public QListView {
public:
    explicit ColumnTiles(QWidget* parent = nullptr);

    /// While their number stays the same, the view keeps its place.
    void setColumns(std::vector<ColumnContrast> columns);
    const std::vector<ColumnContrast>& columns() const;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    class Model;

    void fitTiles();

    Model* m_model;
};

/// How much of its colour the series at the back of a tile keeps.
double paleShare(const QPalette& palette);

/// Such as "3.1% off, loses 2 of 9 values".
QString verdictOf(const ColumnContrast& column);

} // namespace understudy
