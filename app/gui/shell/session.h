#pragma once

#include "app/gui/shell/job_runner.h"
#include "app/gui/shell/opened_data.h"
#include "core/workflow/run/project.h"

namespace understudy {

/// What the pages share. It lives on the window's thread; give jobs copies of its values.
class Session : public QObject {
    Q_OBJECT

public:
    /// What to read of a workbook or a database. A folder of tables is always read as linked ones.
    enum class Tables {
        AsUsual, ///< As the last time, or else all of a database and one sheet of a workbook.
        One,
        Linked,
    };

    explicit Session(QObject* parent = nullptr);

    JobRunner& jobs() { return m_jobs; }
    const Project& state() const { return m_state; }
    /// Replaces the state, and opens its data in the background.
    void restore(Project state);

    /// Reads data in the background, and ends with sourceChanged() and opened(). Reading the same
    /// location again keeps as much of the request as still fits.
    void open(const QString& location, const ReadOptions& options = {},
              Tables tables = Tables::AsUsual);

    /// Null until data is open. Its `practice` flag follows the ledger.
    const Source* source() const { return m_source ? &*m_source : nullptr; }
    /// Whether data is open and runs on it are charged.
    bool isPrivate() const { return m_source && !m_source->practice; }
    /// Why state().location is not open, if it is not.
    const std::optional<Error>& openError() const { return m_openError; }

    const Request& request() const { return m_state.request; }
    /// Other links may make other tables the private ones, and so change source() and account().
    void setRequest(Request request);
    /// Whom the report names; they are in state().
    void setParties(const ReleaseParties& parties);
    /// Whom the request's ε is about. Links state that themselves.
    Unit unit() const;
    /// Those that a method's options may name: the data's, or those of all private linked tables.
    QStringList columns() const;

    /// Whether linked tables are open. The request then has links, which may still be refused.
    bool isLinked() const { return m_source && !m_source->tables.empty(); }
    /// The keys and links that the records suggest. For the data holder only.
    const LinkProposal& proposal() const { return m_proposal.showToHolder(); }
    /// A sentence for each table that could not be read.
    const QStringList& unread() const { return m_unread; }
    /// Whether the holder has agreed to the people's table and its key, here or by a private run.
    bool isPersonConfirmed() const;
    /// It ends with requestChanged().
    void confirmPerson();

    /// The open data's account; empty for a practice set that the program made.
    const Account& account() const { return m_account; }
    /// Why the ledger cannot be read; empty when it can.
    const QString& ledgerProblem() const { return m_ledgerProblem; }
    /// Reads the account again. It happens by itself as long work goes on.
    void refreshAccount();
    /// Undoes the mark that made the open data practice data. The ledger keeps both steps.
    void markPrivate();
    /// Records that the holder saw a comparison with private records. Throws as Ledger does.
    void noteHolderLooked();
    /// Whether pages wait for a click before they show what would be recorded so.
    bool asksBeforeLooking() const { return m_asksBeforeLooking; }
    void setAsksBeforeLooking(bool asks) { m_asksBeforeLooking = asks; }

    /// Whether a page holds a sweep of private data, which may outlast that data while it can
    /// resume.
    bool holdsPrivateSweep() const { return m_holdsPrivateSweep; }
    void setHoldsPrivateSweep(bool holds) { m_holdsPrivateSweep = holds; }

    const std::vector<RunEntry>& runs() const { return m_state.runs; }
    /// Null when no run is selected.
    const RunEntry* currentRun() const;
    int currentRunIndex() const { return m_state.currentRun; }
    /// Whether the run was fitted to the data that is open now.
    bool isOfOpenData(const RunEntry& entry) const;
    /// Adds a run and makes it the current one.
    void addRun(RunEntry entry);
    void setCurrentRun(int index);
    void setRunNote(int index, const QString& note);
    void markSaved(const Run& run);
    /// It refunds nothing.
    void removeRun(int index);

signals:
    /// Other data is open, or none, or it became practice data or private again. The request
    /// already fits it.
    void sourceChanged();
    /// An open() ended, with a source() or an openError(). `isNew` unless it was read again.
    void opened(bool isNew);
    void requestChanged();
    void partiesChanged();
    void accountChanged();
    void runsChanged();
    void currentRunChanged();

private:
    void adopt(const QString& location, const ReadOptions& options, std::optional<OpenedData> data,
               std::optional<Error> error);
    void turnTo(const QString& location);
    void fitRequest();
    void readAccount();

    JobRunner m_jobs;
    Job* m_opening;
    Project m_state;
    std::optional<Source> m_source;
    std::optional<Error> m_openError;
    Account m_account;
    QString m_ledgerProblem;
    bool m_asksBeforeLooking = false;
    bool m_holdsPrivateSweep = false;
    HolderOnly<LinkProposal> m_proposal;
    QStringList m_unread;
    QStringList m_confirmedPerson; ///< The location, the people's table and its key.
    /// By location and by whether they have links, so that a look at other data loses no
    /// declaration.
    std::map<std::pair<QString, bool>, Request> m_earlierRequests;
};

/// A method's name for people; `name` itself if no method has it.
QString methodTitle(const QString& name);
/// A run in a few words, such as "AIM, ε = 1".
QString runTitle(const Run& run);
/// The ε of each observer of a run across sites; empty for a run at one.
QString observersText(const Statement& statement);
/// What may be claimed for a run's output, in a line without a full stop.
QString guaranteeText(const Statement& statement);

} // namespace understudy
