#pragma once

#include "core/learn/lesson.h"

#include <QWidget>

class QGridLayout;
class QHBoxLayout;
class QLabel;
class QPushButton;

namespace understudy {

class PlotView;

/// One lesson: its words, its sliders and the observation. It computes nothing itself. The
/// answer, and a chart that would give it away, stay hidden until they are asked for.
class LessonView : public QWidget {
    Q_OBJECT

public:
    explicit LessonView(QWidget* parent = nullptr);

    void setLesson(Lesson lesson);
    /// With the sliders' values and the seed as they stand.
    const Lesson& lesson() const { return m_lesson; }
    void setObservation(Observation observation);

signals:
    /// The settings or the seed changed, so the observation is out of date.
    void changed();

private:
    QWidget* makeWords();
    QWidget* makeGame();
    void showObservation();
    void addSlider(const OptionSpec& parameter);
    void guess(bool yes);
    void showGame(const QString& verdict = {});

    Lesson m_lesson;
    Observation m_observation;
    std::size_t m_played = 0;
    std::size_t m_right = 0;
    QLabel* m_title;
    QLabel* m_text;
    QLabel* m_question;
    QPushButton* m_reveal;
    QLabel* m_answer;
    QLabel* m_finding;
    QLabel* m_prompt;
    QLabel* m_score;
    QWidget* m_game = nullptr;
    QPushButton* m_reseed;
    QGridLayout* m_sliders;
    QHBoxLayout* m_plotRow;
    std::vector<PlotView*> m_plots;
};

/// Draws one of an observation's charts.
void plotObservation(PlotView& view, const Observation& observation, std::size_t chart);

} // namespace understudy
