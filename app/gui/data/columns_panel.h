#pragma once

#include "app/gui/data/declaration_history.h"
#include "core/workflow/sources/proposals.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLayout;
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
    void showInspection(const Inspection& inspection);

    /// Declares the guessed types of these columns.
    void confirmTypes(const QStringList& names);
    void declareIdentifiers(const QStringList& names);
    /// Offers their round bounds or common categories, for the holder to state as public.
    void takeFromData(const QStringList& names);
    void dropColumns(const QStringList& names);
    /// Puts the cursor on a column's cell; `field` is one of SchemaModel's.
    void pointTo(const QString& name, int field);
    void pointToRowLimit();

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
    QStringList selectedNames() const;

    void storeRoles();
    void offerCopies(const std::vector<CopiedFacts>& copies);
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
    QLabel* m_name;
    QLabel* m_concerns;
    PlotView* m_histogram;
    QWidget* m_mark;
};

} // namespace understudy
