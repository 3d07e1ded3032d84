#pragma once

#include "core/evaluate/analysis_comparison.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace understudy {

class CoefficientPlot;
class Job;
class JobRunner;
class Notice;
class PlotView;
class ScoreView;

/// The tab of Evaluate that fits an analysis to the real and to the synthetic records.
class AnalysesTab : public QWidget {
    Q_OBJECT

public:
    struct Subject {
        QStringList columns;
        QStringList formulas;
        std::vector<Estimates> released; ///< The run's private estimates, if it has any.
        /// It runs in the background, and must own its inputs.
        std::function<HolderOnly<AnalysisComparison>(const QString& formula, const Progress&)>
            compare;
    };

    AnalysesTab(JobRunner& jobs, Subject subject);

signals:
    void formulaAdded(const QString& formula);

private:
    void offerFormula();
    void compareChosen();
    void showComparison(const AnalysisComparison& comparison);

    Subject m_subject;
    Job* m_comparing;
    std::vector<Chart> m_survival;
    QComboBox* m_formulas;
    Notice* m_fault;
    QLabel* m_verdict;
    QWidget* m_results;
    CoefficientPlot* m_plot;
    ScoreView* m_table;
    QComboBox* m_groups;
    PlotView* m_curves;
};

} // namespace understudy
