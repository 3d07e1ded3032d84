#pragma once

#include "app/gui/page.h"
#include "core/workflow/sweep.h"

class QComboBox;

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
    void offerKept();
    void recall(int index);
    void forgetOtherData();
    void showState();
    void start();
    void resume();
    void showResults(const SweepResults& results);
    void showEnd();
    void exportRun(const Run& run);
    void saveTable();

    Job* m_planning;
    Job* m_running;
    Job* m_recalling;
    QComboBox* m_kept;
    std::vector<LedgerEntry> m_charges; ///< Of the sweeps in m_kept.
    bool m_isAsking = false; ///< The form was edited since the sweep on show began or was read.
    std::shared_ptr<Sweep> m_planned; ///< What the form describes; null while that is unsettled.
    QString m_plannedLocation;
    /// The last that was started. While m_running runs, only it may touch it.
    std::shared_ptr<Sweep> m_sweep;
    QString m_sweepLocation; ///< The RunEntry::location of its runs.
    QString m_location;      ///< The same for the sweep on show.
    SweepForm* m_form;
    SweepResultsView* m_view;
    Notice* m_cost;
    QPushButton* m_save;
    QPushButton* m_start;
    QPushButton* m_cancel;
    QPushButton* m_resume;
};

} // namespace understudy
