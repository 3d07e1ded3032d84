#include "app/gui/generate/ask_dialog.h"

#include "app/gui/shell/cost_notice.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/release/export.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/run_analyses.h"
#include "core/workflow/run/synthesize.h"
#include "widgets/notice.h"
#include "widgets/parts.h"

#include <QLabel>
#include <QPushButton>
#include <QTextBrowser>
#include <QVBoxLayout>

namespace understudy {

AskDialog::AskDialog(Session& session, QWidget* parent)
    : QDialog(parent),
      m_session(session),
      m_source(*session.source()),
      m_request(session.request()),
      m_forecasting(new Job(session.jobs(), JobRunner::Lane::Quick, this)),
      m_asking(new Job(session.jobs(), JobRunner::Lane::Long, this)),
      m_forecast(new Notice),
      m_cost(new Notice),
      m_report(new QTextBrowser),
      m_spend(
          primaryButton(session.isPrivate()
                            ? tr("Spend ε = %1 and &ask").arg(spentText(m_request.budget.epsilon()))
                            : tr("&Ask"))),
      m_save(namedButton(tr("&Save the report…"), "saveAnswer")) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Ask without data"));
    m_forecast->setObjectName("askForecast");
    m_cost->setObjectName("askCost");
    m_report->setObjectName("answer");
    m_report->setAccessibleName(tr("Report"));
    m_report->setPlaceholderText(tr("The estimates and their report appear here."));
    m_spend->setObjectName("spendAndAsk");
    m_spend->setAutoDefault(false);
    m_spend->setEnabled(false);
    m_save->hide();
    QPushButton* close = namedButton(tr("Close"), "closeAnswer");
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(hintLabel(tr("The analyses get most of the budget, and no synthetic data "
                                   "is made. Use it to confirm what a recipient has found.")));
    layout->addWidget(m_forecast);
    layout->addWidget(m_report, 1);
    layout->addWidget(m_cost);
    layout->addLayout(buttonRow({close, m_save, m_spend}));
    resize(760, 600);

    connect(close, &QPushButton::clicked, this, &AskDialog::reject);
    connect(m_spend, &QPushButton::clicked, this, &AskDialog::ask);
    connect(m_save, &QPushButton::clicked, this, &AskDialog::saveReport);
    connect(m_asking, &Job::runningChanged, close, &QWidget::setDisabled);
    for (const Job* job : {m_forecasting, m_asking})
        connect(job, &Job::failed, m_forecast, &Notice::setError);
    lookAhead();
}

void AskDialog::reject() {
    if (!m_asking->isRunning())
        QDialog::reject();
}

void AskDialog::lookAhead() {
    // The holder has any warning before them when they click.
    m_request.force = true;
    m_forecasting->start(
        {},
        [source = m_source, request = m_request](const JobContext& job) {
            const Request asked =
                withDefaults(source, askRequest(source.data->outline(), request), Ledger());
            Prepared prepared = prepare(source, asked);
            auto ahead = forecastRun(source, prepared, {{}, job.progress.stopRequested});
            return std::pair(std::move(prepared), std::move(ahead));
        },
        [this](const auto& found) {
            const RunForecast& ahead = found.second.showToHolder();
            QStringList sentences{tr("For the data holder only, from the real records:")};
            for (const AnalysisForecast& analysis : ahead.analyses)
                sentences << analysis.sentence();
            m_forecast->setMessage(ahead.objection.isEmpty() ? Notice::Kind::Information
                                                             : Notice::Kind::Warning,
                                   sentences.join('\n'));
            m_request = found.first.request;

            m_spend->setEnabled(stateCost(*m_cost, m_session, found.first.plan));
        });
}

void AskDialog::ask() {
    m_spend->setEnabled(false);
    m_asking->start(
        tr("Asking"),
        [source = m_source, request = m_request](const JobContext& job) {
            return synthesize(source, request, Ledger(), job.progress);
        },
        [this](Run run) { showReport(std::move(run)); });
}

void AskDialog::showReport(Run run) {
    m_run = std::move(run);
    m_forecast->clear();
    m_cost->clear();
    m_report->setHtml(reportHtml(m_run));
    m_spend->hide();
    m_save->show();
}

void AskDialog::saveReport() {
    const QString path = askWhereToSave(this, tr("Save the report"), "html");
    if (path.isEmpty())
        return;
    try {
        exportRun(m_run, {.reportFile = path, .inputs = m_source.files()});
        m_cost->setMessage(Notice::Kind::Success, tr("Saved %1.").arg(path));
    } catch (...) {
        m_cost->setError(currentError());
    }
}

} // namespace understudy
