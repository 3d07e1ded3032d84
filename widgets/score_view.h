#pragma once

#include "core/workflow/experiments/evaluation_output.h"

#include <QWidget>

class QStandardItemModel;
class QTableView;

namespace understudy {

/// Shows a ScoreTable. A click on a heading sorts by it.
class ScoreView : public QWidget {
    Q_OBJECT

public:
    /// `name` is for screen readers. The cells of `barColumn` get a bar as long as their value.
    explicit ScoreView(const QString& name, int barColumn = -1);

    void setTable(const ScoreTable& table);
    /// `row` is as in rowChosen().
    void selectRow(int row);
    /// Makes the view just as high as its rows.
    void fitHeight();

signals:
    /// `row` counts the table's rows below the headings, whatever the order on screen.
    void rowChosen(int row);

private:
    QStandardItemModel* m_model;
    QTableView* m_view;
};

} // namespace understudy
