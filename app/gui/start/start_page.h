#pragma once

#include "app/gui/page.h"

namespace understudy {

/// The first step: open data, a saved model or a practice set.
class StartPage : public Page {
    Q_OBJECT

public:
    explicit StartPage(Session& session);

    /// The row under "Pick up earlier work", where further ways back in belong.
    QHBoxLayout* earlierWork() const { return m_earlierWork; }

signals:
    void fileWanted();
    void folderWanted();
    void tablesWanted();
    void databaseWanted();
    void modelWanted();

private:
    QWidget* makeOpenCard();
    QWidget* makeEarlierCard();
    QHBoxLayout* makePracticeRow();

    QHBoxLayout* m_earlierWork;
};

} // namespace understudy
