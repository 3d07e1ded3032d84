#pragma once

#include "core/workflow/experiments/sweep_output.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;
class QStackedWidget;
class QTabBar;

namespace understudy {

class Job;
class JobRunner;
class PlotView;
class RecordsView;
class ScoreView;
class SideBySide;

/// A sweep's curves, the samples of the point that the user picks, and any two runs side by side.
class SweepResultsView : public QWidget {
    Q_OBJECT

public:
    explicit SweepResultsView(JobRunner& runner);

    const SweepResults& results() const { return m_results; }
    /// Shows more of the same sweep; call clear() before another.
    void setResults(const SweepResults& results);
    void clear();

signals:
    /// The no-privacy reference has no run, so it never comes here.
    void exportRequested(const understudy::Run& run);

private:
    QWidget* makeCurves();
    const SweepPoint* chosenPoint() const;
    void draw();
    void pick(int series, int point);
    void showSamples();

    SweepResults m_results;
    SweepChart m_chart;
    bool m_isPicked = false; ///< Until the user picks a run, the suggested one is chosen.
    Job* m_sampling;
    QTabBar* m_tabs;
    QStackedWidget* m_stack;
    PlotView* m_plot;
    ScoreView* m_table;
    QLabel* m_suggestion;
    QComboBox* m_point;
    QPushButton* m_export;
    RecordsView* m_samples;
    SideBySide* m_sideBySide;
};

} // namespace understudy
