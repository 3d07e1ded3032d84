#pragma once

#include "app/gui/data/declaration_history.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QListWidget;
class QTableWidget;

namespace understudy {

/// Lists the rules that every synthetic row obeys, beside a form that adds or changes one.
class RulesPanel : public QWidget {
    Q_OBJECT

public:
    RulesPanel(Session& session, DeclarationHistory& history);

    void showColumns();
    /// `breaks` are the real records that break each rule, where they are known.
    void showRules(const std::vector<std::size_t>& breaks = {});

private:
    QWidget* makeList();
    QWidget* makeForm();
    void fitForm();
    void editRule(int index);
    Rule ruleInForm() const;

    Session& m_session;
    DeclarationHistory& m_history;
    QListWidget* m_rules;
    QComboBox* m_kind;
    std::vector<QComboBox*> m_columns;
    QLabel* m_help;
    QTableWidget* m_combinations;
    QWidget* m_mark;
};

} // namespace understudy
