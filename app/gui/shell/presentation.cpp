#include "app/gui/shell/presentation.h"

#include "app/gui/learn/learn_page.h"
#include "app/gui/shell/main_window.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

#include <QAction>
#include <QHBoxLayout>
#include <QLabel>
#include <QShortcut>
#include <QStackedWidget>
#include <QStatusBar>

#include <algorithm>

namespace understudy {
namespace {

/// A file that failed to open counts as private, and so does a private run of other data.
bool holdsPrivateWork(const Session& session) {
    const bool isPublic =
        session.state().location.isEmpty() || (session.source() != nullptr && !session.isPrivate());
    return !isPublic || session.holdsPrivateSweep() ||
           std::ranges::any_of(session.runs(),
                               [](const RunEntry& entry) { return !entry.run.statement.practice; });
}

} // namespace

Presentation::Presentation(MainWindow& window, QWidget* list, QStackedWidget* pages)
    : QObject(&window),
      m_window(window),
      m_list(list),
      m_pages(pages),
      m_cover(
          hintLabel(tr("This page could show private data, so it is covered while you "
                       "present.\nEsc ends the presentation, and Ctrl+0 goes to the lessons."))),
      m_action(new QAction(tr("&Presentation mode"), this)) {
    m_cover->setObjectName("cover");
    m_cover->setAlignment(Qt::AlignCenter);
    m_cover->hide();
    static_cast<QHBoxLayout*>(window.centralWidget()->layout())->addWidget(m_cover, 1);
    m_action->setObjectName("present");
    m_action->setShortcuts({QKeySequence(Qt::Key_F5), QKeySequence(Qt::Key_F11)});
    m_action->setCheckable(true);
    connect(m_action, &QAction::toggled, this, &Presentation::setPresenting);

    const auto addKey = [this](Qt::Key key, const std::function<void()>& action) {
        auto* shortcut = new QShortcut(key, &m_window);
        shortcut->setEnabled(false);
        connect(shortcut, &QShortcut::activated, this, action);
        connect(m_action, &QAction::toggled, shortcut, &QShortcut::setEnabled);
    };
    addKey(Qt::Key_PageDown, [this] { turn(1); });
    addKey(Qt::Key_PageUp, [this] { turn(-1); });
    addKey(Qt::Key_Escape, [this] { m_action->setChecked(false); });
    for (const auto change : {&Session::sourceChanged, &Session::runsChanged})
        connect(&window.session(), change, this, &Presentation::hidePrivateData);
    connect(pages, &QStackedWidget::currentChanged, this, &Presentation::hidePrivateData);
}

void Presentation::setPresenting(bool presenting) {
    constexpr double presentingScale = 1.45;
    hidePrivateData();
    setTextScale(presenting ? presentingScale : 1);
    m_list->setVisible(!presenting);
    m_window.setWindowState(m_window.windowState().setFlag(Qt::WindowFullScreen, presenting));
}

void Presentation::hidePrivateData() {
    const Source* source = m_window.session().source();
    const bool hides = m_action->isChecked() && holdsPrivateWork(m_window.session());
    const bool covers = hides && qobject_cast<LearnPage*>(m_pages->currentWidget()) == nullptr;
    m_pages->setVisible(!covers);
    m_cover->setVisible(covers);
    m_window.statusBar()->setVisible(!hides);
    m_window.setWindowTitle(source != nullptr && !hides ? tr("%1 – Understudy").arg(source->name)
                                                        : "Understudy");
}

void Presentation::turn(int by) {
    if (auto* lessons = qobject_cast<LearnPage*>(m_pages->currentWidget()))
        lessons->turn(by);
    else if (const QWidget* page = m_pages->widget(m_pages->currentIndex() + by))
        m_window.showPage(page->objectName());
}

} // namespace understudy
