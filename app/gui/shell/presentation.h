#pragma once

#include <QObject>

class QAction;
class QLabel;
class QStackedWidget;

namespace understudy {

class MainWindow;

/// Presentation mode: the whole screen, larger text, a presenter's keys, and nothing private.
class Presentation : public QObject {
    Q_OBJECT

public:
    /// It hides `list`, and lays a cover in the place of `pages` when one could show private data.
    Presentation(MainWindow& window, QWidget* list, QStackedWidget* pages);

    /// It is checked while the mode is on.
    QAction* action() const { return m_action; }

private:
    void setPresenting(bool presenting);
    void hidePrivateData();
    void turn(int by);

    MainWindow& m_window;
    QWidget* m_list;
    QStackedWidget* m_pages;
    QLabel* m_cover;
    QAction* m_action;
};

} // namespace understudy
