#pragma once

#include "app/gui/page.h"
#include "core/learn/lesson.h"

class QComboBox;

namespace understudy {

class LessonView;

/// Interactive lessons on practice data. They need no open data, and spend nothing.
class LearnPage : public Page {
    Q_OBJECT

public:
    explicit LearnPage(Session& session);

    /// Shows a lesson file, with the settings and seed that it was saved with.
    void open(const QString& path);
    /// Goes this many lessons on or back, if there is such a lesson.
    void turn(int by);
    /// Writes all lessons' questions and answers, as a PDF or, for another extension, as HTML.
    void saveKey(const QString& path);

protected:
    void refresh() override;

private:
    QWidget* makeMenu();
    void reload(const QString& chosen);
    void showLesson();
    void compute();
    void edit(bool asNew);
    void saveForClass(bool withAnswer);
    void removeOwn();

    Job* m_computing;
    bool m_outdated = false;
    std::vector<Lesson> m_lessons;
    QComboBox* m_list;
    QPushButton* m_previous;
    QPushButton* m_next;
    LessonView* m_view;
};

} // namespace understudy
