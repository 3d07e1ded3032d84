#pragma once

#include "app/gui/data/declaration_history.h"
#include "widgets/parts.h"

class QComboBox;
class QFormLayout;
class QMenu;
class QSpinBox;

namespace understudy {

/// The place of the chosen table among the links: its role, keys, order, limit and references.
class TableForm : public Card {
    Q_OBJECT

public:
    TableForm(ShownTable& table, DeclarationHistory& history);

    void showLinks();

signals:
    /// The holder wants the chosen table to hold the people, which needs other links.
    void peopleWanted();

private:
    void addColumnRow(const QString& title, QComboBox* box, const char* name, const QString& tip,
                      QString LinkedTable::*field);
    void offerRoles();
    void offerReferences();
    void storeRole();
    void askToMakePublic();
    void edit(const QString& title, const std::function<void(LinkedTable&)>& change);

    ShownTable& m_table;
    DeclarationHistory& m_history;
    QLabel* m_title;
    QFormLayout* m_form;
    QComboBox* m_role;
    QComboBox* m_key;
    QComboBox* m_foreignKey;
    QComboBox* m_parentColumn;
    QComboBox* m_order;
    QSpinBox* m_limit;
    QPushButton* m_references;
    QMenu* m_referenceMenu;
    QLabel* m_meaning;
};

/// Asks whether these tables may be copied whole.
bool confirmPublicTables(QWidget* parent, const QStringList& names);

} // namespace understudy
