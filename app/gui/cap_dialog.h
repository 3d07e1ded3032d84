#pragma once

#include <QDialog>

namespace understudy {

class BudgetEditor;
class Notice;
class Session;

/// Asks for the most that the open data may ever spend, and records it in the ledger.
class CapDialog : public QDialog {
    Q_OBJECT

public:
    /// Opens one without waiting for it. It deletes itself.
    static void ask(Session& session, QWidget* parent);

private:
    CapDialog(Session& session, QWidget* parent);
    void setCap();

    Session& m_session;
    BudgetEditor* m_cap;
    Notice* m_notice;
};

/// Asks whether the open data is public, and if so records that in the ledger. Returns whether it
/// did. Throws as Ledger does.
bool askToMarkPractice(Session& session, QWidget* parent);

} // namespace understudy
