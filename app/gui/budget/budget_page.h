#pragma once

#include "app/gui/page.h"
#include "core/workflow/run/budget_summary.h"

class QDoubleSpinBox;
class QSpinBox;
class QStandardItemModel;
class QTableView;

namespace understudy {

class PlotView;
class ShareList;

/// What the data has spent, how runs add up, what that allows an attacker, and the audit.
class BudgetPage : public Page {
    Q_OBJECT

public:
    explicit BudgetPage(Session& session);

protected:
    void refresh() override;

private:
    QWidget* makePlanner();
    QWidget* makeLedgerTab();

    void showStanding();
    void showEntries();
    void showSplit();
    void lookAhead();
    void showSummary(const BudgetSummary& summary);
    void joinOtherData();
    /// Those of the selected entry.
    QStringList keptFiles() const;
    void openKeptModels();

    Job* m_looking;
    Job* m_joining;
    Job* m_opening;
    Job* m_readingSteps;
    std::vector<PlannedRuns> m_planned;

    QPushButton* m_setCap;
    QPushButton* m_join;
    QPushButton* m_openKept;
    QLabel* m_standing;
    Notice* m_whatIf;
    QSpinBox* m_count;
    QDoubleSpinBox* m_epsilon;
    QStandardItemModel* m_entries;
    QTableView* m_table;
    PlotView* m_history;
    ShareList* m_split;
    QLabel* m_splitNote;
    QLabel* m_leftOut;
    PlotView* m_composition;
    PlotView* m_profile;
    PlotView* m_attacker;
    QLabel* m_sentence;
};

} // namespace understudy
