#pragma once

#include "widgets/parts.h"

class QListWidget;

namespace understudy {

class Session;

/// The session's runs, newest first. Choosing one makes it the current run of every page.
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

} // namespace understudy
