#pragma once

#include "app/gui/data/declaration_history.h"
#include "core/workflow/sources/inspect.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QListWidget;
class QPushButton;
class QTableWidget;

namespace understudy {

class SuggestionsPanel;
class TrialEditor;

/// The rules that every synthetic row obeys, a form that adds or changes one, and suggestions.
class RulesPanel : public QWidget {
    Q_OBJECT

public:
    RulesPanel(ShownTable& table, DeclarationHistory& history);

    void showColumns();
    void showRequest();
    void showInspection(const Inspection& inspection);

private:
    QWidget* makeList();
    QWidget* makeForm();
    void offerRuleColumns();
    void fitForm();
    void fitButtons();
    void editRule(int index);
    Rule ruleInForm() const;

    ShownTable& m_table;
    DeclarationHistory& m_history;
    QListWidget* m_rules;
    QComboBox* m_kind;
    std::vector<QComboBox*> m_columns;
    QLabel* m_help;
    QTableWidget* m_combinations;
    TrialEditor* m_condition;
    QPushButton* m_add;
    QPushButton* m_replace;
    QWidget* m_mark;
    SuggestionsPanel* m_suggestions;
    QStringList m_offered;
};

} // namespace understudy
