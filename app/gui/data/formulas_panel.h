#pragma once

#include "app/gui/data/declaration_history.h"
#include "core/workflow/sources/inspect.h"

#include <QWidget>

class QComboBox;
class QListWidget;
class QPushButton;

namespace understudy {

class TrialEditor;

/// The formulas of columns, and the filter that chooses the records to use.
class FormulasPanel : public QWidget {
    Q_OBJECT

public:
    FormulasPanel(ShownTable& table, DeclarationHistory& history);

    void showColumns();
    void showRequest();
    void showInspection(const Inspection& inspection);
    /// Puts this column's formula into the form.
    void editFormula(const QString& column);

private:
    QWidget* makeFormulas();
    QWidget* makeFilter();
    QString target() const;
    void fitButtons();
    void storeFormula(const QString& column, const QString& formula);
    void storeFilter(const QString& filter);

    ShownTable& m_table;
    DeclarationHistory& m_history;
    QListWidget* m_formulas;
    QComboBox* m_column;
    TrialEditor* m_formula;
    TrialEditor* m_filter;
    QPushButton* m_setFormula;
    QPushButton* m_removeFormula;
    QPushButton* m_setFilter;
    QPushButton* m_removeFilter;
    QString m_storedFilter;
};

} // namespace understudy
