#pragma once

#include "app/gui/shell/session.h"
#include "core/workflow/run/train.h"
#include "widgets/evaluation_panels.h"

#include <QDialog>

class QCheckBox;
class QLabel;
class QProgressBar;
class QPushButton;
class QTabWidget;

namespace understudy {

class BudgetEditor;
class Notice;
class OptionForm;

/// Trains a classifier privately on the real data, and sets it beside one that learned from
/// synthetic data. It also saves, opens and applies such classifiers.
class TrainDialog : public QDialog {
    Q_OBJECT

public:
    using TestReader = std::function<std::shared_ptr<const Dataset>(const Progress&)>;

    /// What the Evaluate page has chosen.
    struct Context {
        Request request;
        TestReader readTest;
        QString syntheticTitle;
        /// Evaluates the chosen synthetic data; empty when there is none.
        std::function<SharedEvaluation(const JobContext&)> evaluateSynthetic;
    };

    TrainDialog(Session& session, QWidget* parent);

    /// Offers to train on the session's data.
    void offer(Context context);
    /// Shows a classifier from a file or a sweep, to save or apply it.
    void showSaved(const Run& run);
    void saveTo(const QString& path);
    void applyTo(const QString& dataPath, const QString& outPath);

protected:
    void reject() override;

private:
    QWidget* makeForm();
    QWidget* makeResults();
    QLayout* makeButtons();
    std::optional<Request> checkedRequest();
    void start();
    void showTrained(const Trained& trained, const SharedEvaluation& synthetic);
    void showRun(const Run& run);
    void showMixing();
    void measureDrift();
    void askAndSave();
    void askAndApply();
    void showState();

    Session& m_session;
    Job* m_job;
    std::optional<Context> m_context;
    std::optional<Run> m_run;
    QWidget* m_form = nullptr;
    BudgetEditor* m_budget;
    OptionForm* m_options;
    QLabel* m_forecast;
    bool m_mostlyNoise = false;
    Notice* m_cost;
    Notice* m_notice;
    QTabWidget* m_tabs;
    PlotView* m_scores;
    QLabel* m_description;
    PlotView* m_spectrum;
    QPushButton* m_drift;
    PlotView* m_mixing;
    QCheckBox* m_inverse;
    QProgressBar* m_progress;
    QPushButton* m_train;
    QPushButton* m_stop;
    QPushButton* m_save;
    QPushButton* m_apply;
};

} // namespace understudy
