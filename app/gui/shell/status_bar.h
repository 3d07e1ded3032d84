#pragma once

#include <QStatusBar>

class QLabel;
class QProgressBar;
class QPushButton;

namespace understudy {

class Session;

/// Keeps the data set, its budget and the work in hand in view.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(Session& session);

private:
    void showSession();
    void showActivity(const QString& title);
    QString budgetText() const;

    Session& m_session;
    QLabel* m_data;
    QLabel* m_activity;
    QProgressBar* m_progress;
    QPushButton* m_cancel;
    QLabel* m_budget;
};

} // namespace understudy
