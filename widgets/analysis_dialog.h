#pragma once

#include <QDialog>

class QComboBox;
class QFormLayout;
class QLineEdit;
class QListWidget;

namespace understudy {

class Notice;

/// Makes the formula of an analysis from lists of columns. The formula can then be edited, for
/// expressions and interactions. It deletes itself when it closes.
class AnalysisDialog : public QDialog {
    Q_OBJECT

public:
    AnalysisDialog(QStringList columns, QWidget* parent);

signals:
    /// It can be read, and names only these columns.
    void chosen(const QString& formula);

private:
    void writeFormula();
    void checkFormula();

    QStringList m_columns;
    QFormLayout* m_form;
    QComboBox* m_family;
    QComboBox* m_outcome;
    QComboBox* m_time;
    QListWidget* m_predictors;
    QLineEdit* m_formula;
    Notice* m_fault;
    QPushButton* m_add;
};

} // namespace understudy
