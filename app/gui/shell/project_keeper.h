#pragma once

#include "app/gui/shell/session.h"

#include <QTimer>

class QHBoxLayout;
class QMenu;

namespace understudy {

class MainWindow;

/// Opens and saves a window's project, and saves it again after each change.
///
/// Work that has no project file gets one in homeFolder() with its first paid run, so that a crash
/// wastes no budget. Opening other data starts a new project, and leaves the last as it was.
class ProjectKeeper : public QObject {
    Q_OBJECT

public:
    explicit ProjectKeeper(MainWindow& window);

    void addActions(QMenu* fileMenu);
    void addButtons(QHBoxLayout* row);

    void open(const QString& path);
    void saveAs(const QString& path);
    /// Writes what is still unsaved, and waits for that.
    void flush();
    const QString& path() const { return m_path; }

private:
    class Writer;

    void askToOpen();
    void askToSave();
    void fillRecent(QMenu* menu);
    void noteChange();
    void save();
    void markSaved(const Project& project);
    void restore(Project project);
    void onOpened();
    void offerToFindData();

    MainWindow& m_window;
    Session& m_session;
    Job* m_loading;
    Job* m_saving;
    QTimer m_delay;
    std::shared_ptr<Writer> m_writer;

    QString m_path;
    Project m_latest; ///< The session as it last stood while it was this project.
    quint64 m_changes = 0;
    bool m_following = true;
    QString m_movedFrom; ///< Where the data lay before it was found again.
};

} // namespace understudy
