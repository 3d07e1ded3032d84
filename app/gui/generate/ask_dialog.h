#pragma once

#include "app/gui/shell/session.h"

#include <QDialog>

class QPushButton;
class QTextBrowser;

namespace understudy {

class Notice;

/// Spends the request's ε on the estimates of its analyses alone, and shows their report. It
/// deletes itself when it closes.
class AskDialog : public QDialog {
    Q_OBJECT

public:
    AskDialog(Session& session, QWidget* parent);

    /// While estimates that are paid for are on their way, it stays open.
    void reject() override;

private:
    void lookAhead();
    void ask();
    void showReport(Run run);
    void saveReport();

    Session& m_session;
    Source m_source;
    Request m_request;
    Run m_run;
    Job* m_forecasting;
    Job* m_asking;
    Notice* m_forecast;
    Notice* m_cost;
    QTextBrowser* m_report;
    QPushButton* m_spend;
    QPushButton* m_save;
};

} // namespace understudy
