#pragma once

#include "app/gui/shell/session.h"

#include <QMainWindow>

class QListWidget;
class QStackedWidget;

namespace understudy {

class Page;
class Presentation;
class ProjectKeeper;

/// The frame: the list of pages, the menus and the status bar around one Session.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    Session& session() { return m_session; }
    ProjectKeeper& projects() { return *m_projects; }
    Page* currentPage() const;
    void showPage(const QString& id);
    /// Opens data, a practice set ("practice:NAME"), a saved model, a project or a lesson.
    void openPath(const QString& path);

    void askForFile();
    void askForFolder();
    /// For a workbook or a database, all of whose tables are to be linked.
    void askForTables();
    void askForDatabase();
    void askForModel();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void addPage(Page* page);
    void addFileMenu();
    void addViewMenu();
    void addHelpMenu();
    void showManual(const QString& page, const QString& anchor = {});
    void showPlugins();
    void openLesson(const QString& path);
    void openModel(const QString& path);

    Session m_session;
    std::unique_ptr<ProjectKeeper> m_projects;
    Job* m_loading;
    QListWidget* m_list;
    QStackedWidget* m_pages;
    Presentation* m_presentation = nullptr;
};

} // namespace understudy
