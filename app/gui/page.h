#pragma once

#include "app/gui/shell/session.h"

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QPushButton;
class QStackedLayout;
class QVBoxLayout;

namespace understudy {

class Notice;

/// One step of the work: a title, a line that says what it is for, a notice and a body. To add a
/// page, derive from this and add a line to makePages().
class Page : public QWidget {
    Q_OBJECT

public:
    /// What the page cannot work without. Until it is there, the page says how to get it.
    enum class Needs {
        Nothing,
        Location, ///< Data that is open, or that failed to open.
        Data,
        OneTable, ///< Data that is not linked tables.
        AnyRun,
        Run, ///< A current run.
    };

    /// `id` is its objectName(), and what pageRequested() takes.
    Page(Session& session, const QString& id, const QString& title, const QString& purpose,
         Needs needs);

    QString title() const;
    /// At the top of the page. Errors of addJob() and attempt() appear here.
    Notice* notice() const { return m_notice; }

signals:
    void pageRequested(const QString& id);

protected:
    Session& session() const { return m_session; }
    QVBoxLayout* body() const { return m_body; }
    /// Adds a widget to the right of the title.
    void addToHeader(QWidget* widget);
    /// Adds a primary button there that leads to another page.
    QPushButton* addNextButton(const QString& text, const QString& page);

    /// A Job that lives as long as the page, and whose failures go to notice().
    Job* addJob(JobRunner::Lane lane = JobRunner::Lane::Long);
    /// Runs `action`, and shows in notice() whatever it throws. Returns whether it went well.
    bool attempt(const std::function<void()>& action);

    /// For an action that takes one table. If linked tables are open, it says so in notice(), with
    /// `subject` such as "A search", and returns true.
    bool refusesLinks(const QString& subject);

    /// Brings the page up to date. It is called after invalidate(), as soon as the page is visible
    /// and has what it needs, so a hidden page costs nothing. It may throw.
    virtual void refresh() {}
    void invalidate();
    /// Calls invalidate() on each of these signals of the session.
    void refreshOn(std::initializer_list<void (Session::*)()> changes);

    void showEvent(QShowEvent* event) override;

private:
    bool hasNeeds() const;
    void catchUp();
    QWidget* makeEmptyState();
    QWidget* makeLinkedState();

    Session& m_session;
    Needs m_needs;
    bool m_stale = true;
    QLabel* m_title;
    Notice* m_notice;
    QWidget* m_actions;
    QStackedLayout* m_states;
    QVBoxLayout* m_body;
};

/// All pages, in the order of the work.
std::vector<Page*> makePages(Session& session);

} // namespace understudy
