#pragma once

#include "app/gui/data/declaration_history.h"
#include "core/workflow/sources/column_values.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QTableView;

namespace understudy {

class GroupForm;
class GroupsModel;
class ValuesModel;

/// One column's values and their counts, beside its groups. It counts only while it is on show.
class ValuesPanel : public QWidget {
    Q_OBJECT

public:
    ValuesPanel(ShownTable& table, DeclarationHistory& history);

    void showColumns();
    void showRequest();
    void showInspection(const Inspection& inspection);
    void chooseColumn(const QString& column);

signals:
    /// What an edit left undone, in a sentence for the holder.
    void remarked(const QString& remark);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeValues();
    QWidget* makeGroups();
    QLayout* makeGroupButtons();

    QString column() const;
    ColumnSpec spec() const;
    std::vector<ValueCount> selectedValues() const;
    void count();
    void showCounts(ValueCounts counts);
    void fitButtons();

    /// Lets `change` edit the column as one step, and asks first if that copies from the records.
    bool edit(const QString& title, const std::function<void(ColumnSpec&)>& change);
    void remarkOnRare(std::size_t values);
    QString freshGroupName() const;
    bool moveSelected(const QString& group);
    void addGroupOfForm();
    void shiftGroup(int by);
    void declareSelected();
    void merge();
    void askForList();

    ShownTable& m_table;
    DeclarationHistory& m_history;
    Job* m_counting;
    std::optional<std::pair<QString, Request>> m_counted; ///< What the latest count is of.
    std::shared_ptr<const ValueCounts> m_counts;          ///< Null while it is being made.
    bool m_columnIsChosen = false;
    QComboBox* m_column;
    QLineEdit* m_search;
    ValuesModel* m_values;
    QTableView* m_valueView;
    GroupsModel* m_groups;
    QTableView* m_groupView;
    GroupForm* m_form;
    QComboBox* m_rest;
    QLabel* m_summary;
    QWidget* m_mark;
    QPushButton* m_merge;
    QPushButton* m_declare;
    QPushButton* m_ungroup;
    QPushButton* m_open;
    QList<QPushButton*> m_groupButtons;
};

} // namespace understudy
