#pragma once

#include "app/gui/data/declaration_history.h"
#include "core/workflow/sources/proposals.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLayout;
class QListWidget;
class QPushButton;
class QSpinBox;
class QTableView;

namespace understudy {

class PlotView;
class SchemaModel;
class UnitBox;

/// The schema grid, the label and person columns, and what the holder should know of each column.
class ColumnsPanel : public QWidget {
    Q_OBJECT

public:
    ColumnsPanel(ShownTable& table, DeclarationHistory& history);

    /// Lists the columns of the table's data.
    void showColumns();
    /// Shows the table's declarations.
    void showRequest();
    /// `findings` are sentences for the holder.
    void showInspection(const Inspection& inspection, const QStringList& findings);

signals:
    /// The holder wants to edit this column's values and groups, or its formula.
    void valuesRequested(const QString& column);
    void formulaRequested(const QString& column);

private:
    QLayout* makeRoles();
    QLayout* makeActions();
    QWidget* makeDetails();
    void setUpGrid();
    void openValues(const QModelIndex& index);
    void showHistogram();
    void selectColumnOf(const QString& finding);
    QList<int> selectedRows() const;

    void storeRoles();
    void confirmTypes();
    void takeSelectedFromData();
    void offerCopies(const std::vector<CopiedFacts>& copies);
    void dropColumns(const QList<int>& rows);
    void load();
    void save();

    ShownTable& m_table;
    DeclarationHistory& m_history;
    Job* m_proposing;
    SchemaModel* m_model;
    QTableView* m_grid;
    std::map<QWidget*, QLabel*> m_titles; ///< Of the label and person fields.
    QComboBox* m_label;
    UnitBox* m_person;
    QSpinBox* m_rowsPerPerson;
    QComboBox* m_order;
    QPushButton* m_confirm;
    QPushButton* m_take;
    QPushButton* m_drop;
    QListWidget* m_findings;
    PlotView* m_histogram;
    QWidget* m_mark;
};

} // namespace understudy
