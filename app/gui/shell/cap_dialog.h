#pragma once

#include <QDialog>

class QComboBox;

namespace understudy {

class BudgetEditor;
class Notice;
class Session;
class UnitBox;

/// Asks whom the open data is about, and for the most that it may ever spend, which it records in
/// the ledger.
class CapDialog : public QDialog {
    Q_OBJECT

public:
    /// Opens one without waiting for it. It deletes itself.
    static void ask(Session& session, QWidget* parent);

private:
    CapDialog(Session& session, QWidget* parent);
    void suggestUnit();
    void storeUnit();
    void setCap();

    Session& m_session;
    UnitBox* m_unit;
    Notice* m_sign;
    BudgetEditor* m_cap;
    QComboBox* m_rule;
    Notice* m_notice;
};

/// Asks whether the open data is public, and if so records that in the ledger. Returns whether it
/// did. Throws as Ledger does.
bool askToMarkPractice(Session& session, QWidget* parent);

} // namespace understudy
