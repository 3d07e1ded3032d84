#include "app/gui/shell/main_window.h"

#include "app/gui/generate/encoder_dialog.h"
#include "app/gui/generate/train_dialog.h"
#include "app/gui/learn/learn_page.h"
#include "app/gui/shell/database_dialog.h"
#include "app/gui/shell/help.h"
#include "app/gui/shell/presentation.h"
#include "app/gui/shell/project_keeper.h"
#include "app/gui/shell/status_bar.h"
#include "app/gui/sites/sites_page.h"
#include "app/gui/start/start_page.h"
#include "core/base/plugins.h"
#include "core/base/version.h"
#include "core/federation/invitation.h"
#include "core/io/databases/database.h"
#include "core/io/files.h"
#include "core/io/places.h"
#include "core/io/read.h"
#include "core/workflow/run/model_file.h"
#include "widgets/notice.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

#include <QActionGroup>
#include <QCloseEvent>
#include <QFileDialog>
#include <QHBoxLayout>
#include <QListWidget>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>

namespace understudy {
namespace {

constexpr QSize usualSize{1280, 720};

/// How the user left the window. Without a home folder it is simply not remembered.
QSettings settings() {
    try {
        return {homeFolder() + "/window.ini", QSettings::IniFormat};
    } catch (const Error&) {
        return {QString(), QSettings::IniFormat};
    }
}

/// The dividers that the user can move, each with its key in the settings.
std::map<QString, QSplitter*> splittersOf(const QWidget& window) {
    std::map<QString, QSplitter*> splitters;
    for (const Page* page : window.findChildren<Page*>()) {
        int number = 0;
        for (QSplitter* splitter : page->findChildren<QSplitter*>())
            splitters[QStringLiteral("splitters/%1-%2").arg(page->objectName()).arg(++number)] =
                splitter;
    }
    return splitters;
}

QString droppedPath(const QMimeData* data) {
    return data->urls().size() == 1 ? data->urls().first().toLocalFile() : QString();
}

void tell(QWidget* parent, const QString& title, const QString& text) {
    QMessageBox box(QMessageBox::NoIcon, title, text, QMessageBox::Close, parent);
    box.setTextFormat(Qt::PlainText);
    box.exec();
}

} // namespace

MainWindow::MainWindow()
    : m_projects(std::make_unique<ProjectKeeper>(*this)),
      m_loading(new Job(m_session.jobs(), JobRunner::Lane::Long, this)),
      m_list(new QListWidget),
      m_pages(new QStackedWidget) {
    applyTheme(static_cast<Theme>(settings().value("theme").toInt()));
    setWindowIcon(QIcon(":/icons/understudy.png"));
    setWindowTitle("Understudy");
    setAcceptDrops(true);
    m_list->setObjectName("pages");
    m_list->setAccessibleName(tr("Pages"));
    m_list->setFixedWidth(fontMetrics().averageCharWidth() * 14 + 50);
    setCentralWidget(new QWidget);
    auto* layout = new QHBoxLayout(centralWidget());
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_list);
    layout->addWidget(m_pages, 1);
    setStatusBar(new StatusBar(m_session));
    for (Page* page : makePages(m_session))
        addPage(page);
    m_presentation = new Presentation(*this, m_list, m_pages);
    auto* start = findChild<StartPage*>();
    m_projects->addButtons(start->earlierWork());
    connect(start, &StartPage::fileWanted, this, &MainWindow::askForFile);
    connect(start, &StartPage::folderWanted, this, &MainWindow::askForFolder);
    connect(start, &StartPage::tablesWanted, this, &MainWindow::askForTables);
    connect(start, &StartPage::databaseWanted, this, &MainWindow::askForDatabase);
    connect(start, &StartPage::modelWanted, this, &MainWindow::askForModel);
    addFileMenu();
    addViewMenu();
    addHelpMenu();

    connect(m_list, &QListWidget::currentRowChanged, m_pages, &QStackedWidget::setCurrentIndex);
    connect(m_loading, &Job::failed, this,
            [this](const Error& error) { currentPage()->notice()->setError(error); });
    connect(&m_session, &Session::opened, this, [this] { showPage("data"); });
    m_list->setCurrentRow(0);
    if (!restoreGeometry(settings().value("geometry").toByteArray()))
        resize(usualSize);
    for (const auto& [key, splitter] : splittersOf(*this)) {
        splitter->restoreState(settings().value(key).toByteArray());
        connect(splitter, &QSplitter::splitterMoved, this, [key = key, splitter = splitter] {
            settings().setValue(key, splitter->saveState());
        });
    }
}

MainWindow::~MainWindow() {
    delete m_presentation;
    // The pages refer to the session, which would otherwise go first.
    delete takeCentralWidget();
}

void MainWindow::addPage(Page* page) {
    m_list->addItem(page->title());
    m_pages->addWidget(page);
    connect(page, &Page::pageRequested, this, &MainWindow::showPage);
}

Page* MainWindow::currentPage() const {
    return static_cast<Page*>(m_pages->currentWidget());
}

void MainWindow::showPage(const QString& id) {
    for (int index = 0; index < m_pages->count(); ++index) {
        if (m_pages->widget(index)->objectName() == id)
            m_list->setCurrentRow(index);
    }
}

void MainWindow::addFileMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&File"));
    menu->setObjectName("fileMenu");
    menu->addAction(tr("&Open a file…"), QKeySequence::Open, this, &MainWindow::askForFile);
    menu->addAction(tr("Open a &folder of tables or images…"), QKeySequence(tr("Ctrl+Shift+O")),
                    this, &MainWindow::askForFolder);
    menu->addAction(tr("&Link a workbook's sheets…"), this, &MainWindow::askForTables);
    menu->addAction(tr("Connect to a &database…"), this, &MainWindow::askForDatabase);
    menu->addAction(tr("Open a saved &model…"), this, &MainWindow::askForModel);
    menu->addSeparator();
    m_projects->addActions(menu);
    menu->addSeparator();
    menu->addAction(tr("Image &encoders…"), this,
                    [this] { (new EncoderDialog(m_session, this))->open(); });
    menu->addAction(tr("&Cancel the work in hand"), QKeySequence(tr("Ctrl+.")), &m_session.jobs(),
                    &JobRunner::cancelLongWork);
    menu->addSeparator();
    menu->addAction(tr("&Quit"), QKeySequence(tr("Ctrl+Q")), this, &QWidget::close);
}

void MainWindow::addViewMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&View"));
    for (int index = 0; index < m_list->count(); ++index) {
        const QKeySequence key = index < 10 ? tr("Ctrl+%1").arg((index + 1) % 10) : QString();
        menu->addAction(m_list->item(index)->text(), key, this,
                        [this, index] { m_list->setCurrentRow(index); });
    }
    menu->addSeparator();
    auto* themes = new QActionGroup(this);
    for (const auto& [theme, text] : {std::pair(Theme::System, tr("Colours of the d&esktop")),
                                      std::pair(Theme::Light, tr("&Light colours")),
                                      std::pair(Theme::Dark, tr("&Dark colours"))}) {
        QAction* action = menu->addAction(text, this, [theme = theme] {
            settings().setValue("theme", static_cast<int>(theme));
            applyTheme(theme);
        });
        action->setCheckable(true);
        action->setChecked(settings().value("theme").toInt() == static_cast<int>(theme));
        themes->addAction(action);
    }
    menu->addSeparator();
    QAction* ask = menu->addAction(tr("&Ask before showing real columns"));
    ask->setObjectName("askBeforeLooking");
    ask->setCheckable(true);
    connect(ask, &QAction::toggled, this, [this](bool asks) {
        settings().setValue("askBeforeLooking", asks);
        m_session.setAsksBeforeLooking(asks);
    });
    ask->setChecked(settings().value("askBeforeLooking").toBool());
    menu->addAction(m_presentation->action());
    menu->addAction(tr("&Reset the window's size"), this, [this] {
        m_presentation->action()->setChecked(false);
        showNormal();
        resize(usualSize);
    });
}

void MainWindow::addHelpMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&Help"));
    menu->setObjectName("helpMenu");
    menu->addAction(tr("&Manual"), this, [this] { showManual("README.md"); });
    menu->addAction(tr("&This page"), QKeySequence::HelpContents, this, [this] {
        const QString id = currentPage()->objectName();
        showManual("window.md", id == "tradeoff" ? "trade-off" : id);
    });
    menu->addAction(tr("&Choosing a method and ε"), this, [this] { showManual("choosing.md"); });
    menu->addAction(tr("Common &jobs"), this, [this] { showManual("guide.md"); });
    menu->addAction(tr("What a message m&eans"), this,
                    [this] { showManual("troubleshooting.md"); });
    menu->addAction(tr("&Words used here"), this, [this] { showManual("glossary.md"); });
    menu->addSeparator();
    menu->addAction(tr("&Plugins"), this, &MainWindow::showPlugins);
    menu->addAction(tr("&About Understudy"), this, [this] {
        tell(this, tr("About Understudy"),
             tr("Understudy %1\n\nA workbench for differentially private synthetic data.\n"
                "Free software under the GNU General Public License, version 3 or later.")
                 .arg(version()));
    });
}

void MainWindow::showManual(const QString& page, const QString& anchor) {
    auto* manual = findChild<ManualDialog*>();
    (manual != nullptr ? manual : new ManualDialog(this))->showPage(page, anchor);
}

void MainWindow::showPlugins() {
    QStringList lines;
    for (const PluginInfo& plugin : knownPlugins()) {
        const QString state = !plugin.problem.isEmpty() ? plugin.problem
                              : plugin.thirdParty       ? tr("from a third party")
                                                        : tr("part of Understudy");
        lines << QStringLiteral("%1: %2\n%3").arg(plugin.name, state, plugin.path);
    }
    tell(this, tr("Plugins"), lines.isEmpty() ? tr("No plugins were found.") : lines.join("\n\n"));
}

void MainWindow::openPath(const QString& path) {
    if (path.isEmpty())
        return;
    try {
        refusePassword(path);
    } catch (const Error& error) {
        return currentPage()->notice()->setError(error);
    }
    const QFileInfo file(path);
    if (file.exists())
        settings().setValue("folder", file.absolutePath());
    if (file.suffix().compare(modelExtension, Qt::CaseInsensitive) == 0)
        openModel(path);
    else if (file.suffix().compare(projectExtension, Qt::CaseInsensitive) == 0)
        m_projects->open(path);
    else if (file.suffix().compare(lessonExtension, Qt::CaseInsensitive) == 0)
        openLesson(path);
    else if (file.suffix().compare(studyExtension, Qt::CaseInsensitive) == 0)
        findChild<SitesPage*>()->openStudy(path);
    else
        m_session.open(path);
}

void MainWindow::openLesson(const QString& path) {
    showPage("learn");
    findChild<LearnPage*>()->open(path);
}

void MainWindow::openModel(const QString& path) {
    m_loading->start(
        tr("Reading the model"), [path](const JobContext&) { return loadRun(path); },
        [this, path](Run run) {
            if (isTrained(run))
                return (new TrainDialog(m_session, centralWidget()))->showSaved(run);
            m_session.addRun(
                {.run = std::move(run), .note = QFileInfo(path).fileName(), .saved = true});
            showPage("explore");
        });
}

void MainWindow::askForFile() {
    const QString patterns = "*." + readableExtensions().join(" *.") + " *-ubyte *-ubyte.gz";
    openPath(QFileDialog::getOpenFileName(this, tr("Open a file"),
                                          settings().value("folder").toString(),
                                          tr("Data (%1);;All files (*)").arg(patterns)));
}

void MainWindow::askForFolder() {
    openPath(QFileDialog::getExistingDirectory(this, tr("Open a folder of tables or images"),
                                               settings().value("folder").toString()));
}

void MainWindow::askForTables() {
    const QString path = QFileDialog::getOpenFileName(
        this, tr("Link a workbook's sheets"), settings().value("folder").toString(),
        tr("Workbooks and databases (*.xlsx *.%1);;All files (*)")
            .arg(databaseExtensions().join(" *.")));
    if (path.isEmpty())
        return;
    settings().setValue("folder", QFileInfo(path).absolutePath());
    m_session.open(path, {}, Session::Tables::Linked);
}

void MainWindow::askForDatabase() {
    (new DatabaseDialog(m_session, DatabaseDialog::Purpose::Read, centralWidget()))->open();
}

void MainWindow::askForModel() {
    const QString path = QFileDialog::getOpenFileName(
        this, tr("Open a saved model"), settings().value("folder").toString(),
        tr("Models (*.%1);;All files (*)").arg(modelExtension));
    if (!path.isEmpty())
        openModel(path);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    m_projects->flush();
    const auto& runs = m_session.runs();
    const bool unsaved = std::any_of(runs.begin(), runs.end(), [](const RunEntry& entry) {
        return !entry.saved && !entry.run.statement.practice;
    });
    const bool working = m_session.isPrivate() && !m_session.jobs().activity().isEmpty();
    if ((unsaved || working) &&
        !confirm(this,
                 unsaved ? tr("Quit although a run could not be saved?")
                         : tr("Quit while work goes on?"),
                 tr("Its result will be lost, and the budget that it spent stays spent."),
                 tr("Quit")))
        return event->ignore();
    m_presentation->action()->setChecked(false);
    settings().setValue("geometry", saveGeometry());
    event->accept();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedPath(event->mimeData()).isEmpty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    openPath(droppedPath(event->mimeData()));
    // A move would tell the file manager to delete the file.
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

} // namespace understudy
