#pragma once

#include "app/gui/page.h"
#include "app/gui/shell/main_window.h"
#include "tests/support/support.h"
#include "widgets/notice.h"

#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QLineEdit>
#include <QMessageBox>
#include <QTabWidget>
#include <QTest>
#include <QTimer>

namespace understudy::testing {

/// A window with its own home folder and ledger, worked as a user would.
class WindowDriver {
public:
    WindowDriver() {
        qputenv("HOME", scratch.path({}).toLocal8Bit());
        window.resize(1366, 700);
        window.show();
        settle();
    }

    Session& session() { return window.session(); }
    QString pageId() const { return window.currentPage()->objectName(); }
    QString noticeText() const { return window.currentPage()->notice()->text(); }

    /// A widget of the page on show. It throws, which fails the test, if there is none.
    template <class Widget = QWidget>
    Widget* find(const QString& name = {}) const {
        auto* widget = window.currentPage()->findChild<Widget*>(name);
        expect(widget != nullptr, qPrintable("a widget named " + name));
        return widget;
    }

    /// Waits until the window has nothing left to do.
    void settle() {
        int calm = 0;
        const auto isCalm = [&] { return (calm = session().jobs().isIdle() ? calm + 1 : 0) >= 3; };
        expect(QTest::qWaitFor(isCalm, 120000), "the window to come to rest");
    }

    /// Clicks through the window, so that a widget that is hidden or covered is missed.
    void click(const QWidget* widget, QPoint position) {
        const QWidget* top = widget->window();
        QTest::mouseClick(top->windowHandle(), Qt::LeftButton, {}, widget->mapTo(top, position));
        settle();
    }
    void click(const QWidget* widget) { click(widget, widget->rect().center()); }
    void click(const QString& name) { click(find(name)); }

    void type(const QString& name, const QString& text) {
        auto* field = find<QLineEdit>(name);
        field->selectAll();
        QTest::keyClicks(field, text);
        settle();
    }

    void showTab(int tab) {
        const QTabBar* bar = find<QTabWidget>()->tabBar();
        click(bar, bar->tabRect(tab).center());
    }

    /// Clicks the tab whose title starts with `title`, in the page's first tabs.
    void showTabNamed(const QString& title) {
        const auto* tabs = find<QTabWidget>();
        int tab = 0;
        while (tab < tabs->count() && !tabs->tabText(tab).startsWith(title))
            ++tab;
        expect(tab < tabs->count() && tabs->isTabVisible(tab), qPrintable("a tab named " + title));
        showTab(tab);
    }

    /// Picks the entry of a list that has this data.
    void choose(const QString& name, const QString& value) {
        pick(name, find<QComboBox>(name)->findData(value));
    }
    void pick(const QString& name, int index) {
        auto* box = find<QComboBox>(name);
        box->setCurrentIndex(index);
        emit box->activated(index);
        settle();
    }

    void go(const QString& page) {
        window.showPage(page);
        settle();
    }

    /// Opens a path, and dismisses the question about a cap unless it is to stay.
    void open(const QString& path, bool keepDialog = false) {
        window.openPath(path);
        settle();
        if (QWidget* dialog = QApplication::activeModalWidget(); dialog && !keepDialog)
            dialog->close();
        settle();
    }

    /// Does something that raises a question, answers it, and returns its text.
    QString answer(bool agree, const std::function<void()>& action) {
        QString question;
        QTimer watcher;
        QObject::connect(&watcher, &QTimer::timeout, [&] {
            auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
            for (QAbstractButton* button : box ? box->buttons() : QList<QAbstractButton*>()) {
                question = box->text();
                if ((box->buttonRole(button) == QMessageBox::AcceptRole) == agree)
                    button->click();
            }
        });
        watcher.start(5);
        action();
        settle();
        return question;
    }

    Scratch scratch;
    MainWindow window;
};

} // namespace understudy::testing
