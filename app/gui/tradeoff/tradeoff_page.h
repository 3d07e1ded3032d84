#pragma once

#include "app/gui/page.h"
#include "core/workflow/sweep.h"

namespace understudy {

class SweepForm;
class SweepResultsView;

/// Plot utility, fidelity and risk against ε, and pick a point.
class TradeoffPage : public Page {
    Q_OBJECT

public:
    explicit TradeoffPage(Session& session);

protected:
    void refresh() override;

private:
    QLayout* makeFooter();
    void plan();
    void showState();
    void start();
    void resume();
    void showResults(const SweepResults& results);
    void showEnd();
    void exportRun(const Run& run);
    void saveTable();

    Job* m_planning;
    Job* m_running;
    std::shared_ptr<Sweep> m_planned; ///< What the form describes; null while that is unsettled.
    QString m_plannedLocation;
    std::shared_ptr<Sweep>
        m_sweep;        ///< What is on show. While m_running runs, only it may touch it.
    QString m_location; ///< The RunEntry::location of that sweep's runs.
    SweepForm* m_form;
    SweepResultsView* m_view;
    Notice* m_cost;
    QPushButton* m_save;
    QPushButton* m_start;
    QPushButton* m_cancel;
    QPushButton* m_resume;
};

} // namespace understudy
