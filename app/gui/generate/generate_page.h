#pragma once

#include "app/gui/page.h"
#include "core/workflow/run/run_forecast.h"
#include "core/workflow/run/synthesize.h"

class QComboBox;
class QLineEdit;
class QRadioButton;
class QStackedWidget;
class QTabWidget;

namespace understudy {

class BudgetEditor;
class LiveView;
class OptionForm;
class ShareList;
class TestShareBox;
struct TunePlan;

/// Choose the budget and the method, see what to expect, and then spend.
class GeneratePage : public Page {
    Q_OBJECT

public:
    explicit GeneratePage(Session& session);

protected:
    void refresh() override;

private:
    QWidget* makeChoices();
    QWidget* makeMethodCard();
    QWidget* makeEffortRow();
    QWidget* makeForecast();
    QWidget* makeLosses();
    QLayout* makeFooter();

    void showMark();
    void showMethod();
    /// An empty name stands for the recommended method.
    void chooseMethod(const QString& name);
    void storeChoices();
    void lookAhead();
    void showForecast(const Plan& plan, const RunForecast& ahead);
    void showCost();
    void generate();

    void offerResuming();
    void resume(const QString& checkpoint);
    void search(const TunePlan& plan);
    void adoptRun(RunEntry entry);
    void showRunning(bool running);
    void showFailure(const Error& error);

    Job* m_forecasting;
    Job* m_running;
    bool m_methodIsStale = true;
    bool m_storing = false;
    bool m_requestFits = true;
    std::optional<Plan> m_plan; ///< That of the latest forecast.
    QString m_objection;        ///< Of that forecast.

    QWidget* m_choices = nullptr;
    BudgetEditor* m_budget;
    TestShareBox* m_testShare;
    QRadioButton* m_quick;
    QRadioButton* m_best;
    QComboBox* m_method;
    QLabel* m_methodSummary;
    OptionForm* m_options;
    QLineEdit* m_seed;
    QWidget* m_seedRow;

    QStackedWidget* m_right;
    Notice* m_verdict;
    QLabel* m_figures;
    QTabWidget* m_outlook;
    QLabel* m_losses;
    QWidget* m_mark;
    ShareList* m_shares;
    LiveView* m_live;

    Notice* m_unfinished;
    Notice* m_cost;
    QPushButton* m_generate;
    QPushButton* m_cancel;
    QPushButton* m_search = nullptr;
};

} // namespace understudy
