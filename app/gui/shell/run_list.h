#pragma once

#include "widgets/parts.h"

class QListWidget;

namespace understudy {

class Session;
struct Statement;

/// The session's runs, newest first and numbered from the oldest. Choosing one makes it the current
/// run of every page.
class RunList : public Card {
    Q_OBJECT

public:
    explicit RunList(Session& session);

private:
    void showRuns();
    void editNote();
    void removeRun();

    Session& m_session;
    QListWidget* m_list;
    QLabel* m_total;
};

/// When a run was made, in local time. A seeded run has no time, and gives its seed.
QString runTime(const Statement& statement);

} // namespace understudy
