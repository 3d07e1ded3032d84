#include "app/gui/shell/project_keeper.h"

#include "app/gui/page.h"
#include "app/gui/shell/main_window.h"
#include "core/io/files.h"
#include "widgets/notice.h"
#include "widgets/parts.h"

#include <QDateTime>
#include <QFileDialog>
#include <QHBoxLayout>
#include <QMenu>
#include <QPushButton>

#include <mutex>

namespace understudy {
namespace {

constexpr int saveDelayMs = 1000;

QString fileFilter() {
    return ProjectKeeper::tr("Projects (*.%1);;All files (*)").arg(projectExtension);
}

bool hasUnsavedPaidRun(const Project& project) {
    return std::any_of(project.runs.begin(), project.runs.end(), [](const RunEntry& entry) {
        return !entry.saved && !entry.run.statement.practice;
    });
}

QString automaticPath(const Project& project) {
    const QString folder = homeFolder() + "/projects";
    QDir().mkpath(folder);
    return QStringLiteral("%1/%2 %3.%4")
        .arg(folder, QFileInfo(project.location).baseName().left(60),
             QDateTime::currentDateTime().toString("yyyy-MM-dd HH.mm.ss"), projectExtension);
}

} // namespace

/// Writes from any thread, and never an older state over a newer one.
class ProjectKeeper::Writer {
public:
    void write(const Project& project, const QString& path, quint64 change) {
        const std::scoped_lock lock(m_mutex);
        if (change <= m_written)
            return;
        saveProject(project, path);
        m_written = change;
        noteRecentProject(path);
    }

private:
    std::mutex m_mutex;
    quint64 m_written = 0;
};

ProjectKeeper::ProjectKeeper(MainWindow& window)
    : m_window(window),
      m_session(window.session()),
      m_loading(new Job(m_session.jobs(), JobRunner::Lane::Long, this)),
      m_saving(new Job(m_session.jobs(), JobRunner::Lane::Quick, this)),
      m_writer(std::make_shared<Writer>()) {
    m_delay.setSingleShot(true);
    connect(&m_delay, &QTimer::timeout, this, &ProjectKeeper::save);
    for (const auto change :
         {&Session::sourceChanged, &Session::requestChanged, &Session::runsChanged,
          &Session::currentRunChanged, &Session::accountChanged, &Session::partiesChanged})
        connect(&m_session, change, this, &ProjectKeeper::noteChange);
    // Queued, so that the window has already turned to the page that shows the outcome.
    connect(&m_session, &Session::opened, this, &ProjectKeeper::onOpened, Qt::QueuedConnection);
    for (Job* job : {m_loading, m_saving})
        connect(job, &Job::failed, this,
                [this](const Error& error) { m_window.currentPage()->notice()->setError(error); });
}

void ProjectKeeper::addActions(QMenu* fileMenu) {
    fileMenu->addAction(tr("Open a &project…"), QKeySequence(tr("Ctrl+P")), this,
                        &ProjectKeeper::askToOpen);
    QMenu* recent = fileMenu->addMenu(tr("&Recent projects"));
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { fillRecent(recent); });
    fileMenu->addAction(tr("&Save the project as…"), QKeySequence::Save, this,
                        &ProjectKeeper::askToSave);
}

void ProjectKeeper::addButtons(QHBoxLayout* row) {
    auto* button = new QPushButton(tr("Open a &project"));
    button->setObjectName("projects");
    auto* menu = new QMenu(button);
    button->setMenu(menu);
    connect(menu, &QMenu::aboutToShow, this, [this, menu] {
        fillRecent(menu);
        menu->addSeparator();
        menu->addAction(tr("&Another…"), this, &ProjectKeeper::askToOpen);
    });
    row->insertWidget(0, button);
}

void ProjectKeeper::fillRecent(QMenu* menu) {
    menu->clear();
    try {
        for (const QString& path : recentProjects())
            menu->addAction(plainCaption(QFileInfo(path).completeBaseName()), this,
                            [this, path] { open(path); });
    } catch (const Error& error) {
        m_window.currentPage()->notice()->setError(error);
    }
    if (menu->isEmpty())
        menu->addAction(tr("No recent projects"))->setEnabled(false);
}

void ProjectKeeper::askToOpen() {
    const QString path =
        QFileDialog::getOpenFileName(&m_window, tr("Open a project"), m_path, fileFilter());
    if (!path.isEmpty())
        open(path);
}

void ProjectKeeper::askToSave() {
    const QString path = askWhereToSave(&m_window, tr("Save the project"), projectExtension);
    if (!path.isEmpty())
        saveAs(path);
}

void ProjectKeeper::open(const QString& path) {
    flush();
    if (hasUnsavedPaidRun(m_session.state()) &&
        !confirm(&m_window, tr("Leave runs that could not be saved?"),
                 tr("They will be lost, and the budget that they spent stays spent."),
                 tr("Leave them")))
        return;
    m_loading->start(
        tr("Reading the project"),
        [path](const JobContext&) {
            Project project = loadProject(path);
            noteRecentProject(path);
            return project;
        },
        [this, path](Project project) {
            // A run may have ended while this waited its turn.
            flush();
            m_path = path;
            restore(std::move(project));
        });
}

void ProjectKeeper::restore(Project project) {
    m_movedFrom = project.movedFrom;
    m_latest = project;
    const bool hasData = !project.location.isEmpty();
    m_following = false;
    m_session.restore(std::move(project));
    m_following = true;
    if (!hasData)
        m_window.showPage("explore");
}

void ProjectKeeper::saveAs(const QString& path) {
    m_path = path;
    m_latest = m_session.state();
    ++m_changes;
    save();
}

void ProjectKeeper::noteChange() {
    if (!m_following)
        return;
    const Project& now = m_session.state();
    // One sheet of a workbook is other data than all its sheets together.
    const bool isOtherData = now.location != m_latest.location ||
                             now.request.links.empty() != m_latest.request.links.empty();
    if (isOtherData && !m_latest.location.isEmpty()) {
        flush();
        m_path.clear();
    }
    m_latest = now;
    ++m_changes;
    m_delay.start(hasUnsavedPaidRun(m_latest) ? 0 : saveDelayMs);
}

void ProjectKeeper::save() {
    m_delay.stop();
    try {
        if (m_path.isEmpty() && hasUnsavedPaidRun(m_latest))
            m_path = automaticPath(m_latest);
    } catch (const Error& error) {
        m_window.currentPage()->notice()->setError(error);
    }
    if (m_path.isEmpty())
        return;
    m_saving->start(
        {},
        [writer = m_writer, project = m_latest, path = m_path,
         change = m_changes](const JobContext&) {
            writer->write(project, path, change);
            return project;
        },
        [this](const Project& project) { markSaved(project); });
}

void ProjectKeeper::flush() {
    save();
    m_saving->discard();
    if (m_path.isEmpty())
        return;
    try {
        m_writer->write(m_latest, m_path, m_changes);
        markSaved(m_latest);
    } catch (...) {
        m_window.currentPage()->notice()->setError(currentError());
    }
}

void ProjectKeeper::markSaved(const Project& project) {
    m_following = false;
    for (const RunEntry& entry : project.runs) {
        if (!entry.saved)
            m_session.markSaved(entry.run);
    }
    m_following = true;
}

void ProjectKeeper::onOpened() {
    if (!m_path.isEmpty() && hasLostData(m_session.state()))
        return offerToFindData();
    const QString before = std::exchange(m_movedFrom, {});
    if (before.isEmpty() || !m_session.isPrivate())
        return;
    const Source& source = *m_session.source();
    const bool isFolderOfTables = m_session.isLinked() && QFileInfo(source.location).isDir();
    try {
        for (const DataIdentity& now :
             m_session.isLinked() ? source.identity.tables : std::vector{source.identity}) {
            const QString path =
                isFolderOfTables ? QDir(before).filePath(QFileInfo(now.path).fileName()) : before;
            // Of a file that was both moved and edited, only the project knows the history.
            if (!m_session.account().paths.contains(path))
                Ledger().join({path, now.fingerprint}, now);
        }
        m_session.refreshAccount();
    } catch (const Error& error) {
        m_window.currentPage()->notice()->setError(error);
    }
}

void ProjectKeeper::offerToFindData() {
    const auto use = [this](const QString& location) {
        if (location.isEmpty())
            return;
        Project project = m_session.state();
        relocate(project, location);
        restore(std::move(project));
    };
    const QString lost = m_session.state().location;
    Notice* notice = m_window.currentPage()->notice();
    notice->setMessage(
        Notice::Kind::Warning,
        tr("The project's data is no longer at %1. Its runs can still be explored and exported.")
            .arg(lost));
    try {
        for (const QString& path : likelyLocations(m_session.state(), Ledger()).mid(0, 2))
            notice->addButton(plainCaption(tr("Use %1").arg(QFileInfo(path).fileName())),
                              [=] { use(path); });
    } catch (const Error& error) {
        notice->setError(error);
    }
    notice->addButton(tr("Find the file…"), [this, use] {
        use(QFileDialog::getOpenFileName(&m_window, tr("Find the data")));
    });
    notice->addButton(tr("Find a folder…"), [this, use] {
        use(QFileDialog::getExistingDirectory(&m_window, tr("Find the folder")));
    });
}

} // namespace understudy
